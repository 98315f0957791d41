#include "app/cli/devices.h"

#include "app/cli/printing.h"

namespace sw::cli {

Fields toFields(const vulkan::DeviceInfo& device) {
    return {{"backend", "vulkan"},
            {"name", device.name},
            {"kind", device.kind},
            {"driver", device.driver},
            {"api_version", device.apiVersion},
            {"memory_bytes", device.memoryBytes},
            {"max_binding_bytes", device.maxBindingBytes},
            {"int64", device.hasInt64},
            {"subgroup_size", device.subgroupSize},
            {"integer_dot_products", device.hasIntegerDot},
            {"cooperative_matrices", device.hasCooperativeMatrices}};
}

int listDevices(const Arguments& arguments) {
    if (arguments.test) return testDevice(arguments);
    Value::List devices;
    std::string table;
    for (BackendKind kind : {BackendKind::Cpu, BackendKind::Reference}) {
        const std::string name = Session(kind).deviceName();
        devices.emplace_back(Fields{{"backend", toString(kind)}, {"name", name}});
        table += fmt::format("{:10} {}\n", toString(kind), name);
    }
    const std::vector<vulkan::DeviceInfo>& found = vulkan::listDevices();
    for (int64_t number = 0; const vulkan::DeviceInfo& device : found) {
        Fields fields = toFields(device);
        fields.set("device", number);
        devices.emplace_back(fields);
        table += fmt::format("{:10} {} (device {}: {}, Vulkan {}, {})\n", "vulkan", device.name, number++, device.kind,
                             device.apiVersion, describeBytes(static_cast<double>(device.memoryBytes)));
    }
    if (found.empty()) table += fmt::format("{:10} no device\n", "vulkan");

    const std::string_view chosen = toString(Session(BackendKind::Auto).kind());
    if (arguments.json) {
        printJson({{"devices", devices}, {"auto", chosen}});
    } else {
        fmt::print("{}{:10} {}\n", table, "auto", chosen);
    }
    return exitDone;
}

}  // namespace sw::cli
