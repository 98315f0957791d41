#include "app/cli/commands.h"
#include "app/cli/printing.h"
#include "compute/vulkan/vulkan_backend.h"

namespace sw::cli {

int listDevices(const Arguments& arguments) {
    Value::List devices;
    std::string table;
    for (BackendKind kind : {BackendKind::Cpu, BackendKind::Reference}) {
        const std::string name = Session(kind).deviceName();
        devices.emplace_back(Fields{{"backend", toString(kind)}, {"name", name}});
        table += fmt::format("{:10} {}\n", toString(kind), name);
    }
    const std::vector<vulkan::DeviceInfo> found = vulkan::listDevices();
    for (const vulkan::DeviceInfo& device : found) {
        devices.emplace_back(Fields{{"backend", "vulkan"},
                                    {"name", device.name},
                                    {"kind", device.kind},
                                    {"driver", device.driver},
                                    {"api_version", device.apiVersion},
                                    {"memory_bytes", device.memoryBytes},
                                    {"max_binding_bytes", device.maxBindingBytes},
                                    {"int64", device.hasInt64}});
        table += fmt::format("{:10} {} ({}, Vulkan {}, {})\n", "vulkan", device.name, device.kind, device.apiVersion,
                             describeBytes(static_cast<double>(device.memoryBytes)));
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
