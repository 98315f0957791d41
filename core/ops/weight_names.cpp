#include "core/ops/weight_names.h"

#include <fmt/core.h>

#include "core/ops/fill.h"

namespace sw {

bool isReservedInPython(std::string_view name) {
    // Saved weights depend on this list, so it must not change.
    constexpr std::string_view reserved =
        " False None True and as assert async await break class continue def del elif else except finally for from"
        " global if import in is lambda nonlocal not or pass raise return try while with yield"
        " T_destination add_module apply bfloat16 buffers call_super_init children compile cpu cuda double"
        " dump_patches eval extra_repr float forward get_buffer get_extra_state get_parameter get_submodule half ipu"
        " load_state_dict modules mtia named_buffers named_children named_modules named_parameters parameters"
        " requires_grad_ set_extra_state set_submodule share_memory state_dict to to_empty train training type xpu"
        " zero_grad ";
    return name.starts_with("register_") || reserved.find(fmt::format(" {} ", name)) != std::string_view::npos;
}

std::string identifierLike(std::string_view text) {
    constexpr size_t longest = 40;
    const auto isDigit = [](char c) { return c >= '0' && c <= '9'; };
    std::string name;
    for (const char c : text.substr(0, longest)) {
        if (isDigit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'))
            name += c;
        else if (!name.empty() && name.back() != '_')
            name += '_';
    }
    if (name.ends_with('_')) name.pop_back();
    return name.empty() ? "node" : isDigit(name[0]) || isReservedInPython(name) ? "node_" + name : name;
}

std::string moduleNameOf(std::string_view id) {
    std::string name = identifierLike(id);
    return name == id ? name : fmt::format("{}_{:06x}", name, seedOf(id) >> 40);
}

}  // namespace sw
