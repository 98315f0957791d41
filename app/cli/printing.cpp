#include "app/cli/printing.h"

#include <fmt/core.h>

#include "core/io/json.h"
#include "core/ops/attributes.h"

namespace sw::cli {

void printJson(const Fields& object) {
    fmt::print("{}\n", toValidUtf8(toJson(object)));
}

void printRemark(std::string_view kind, std::string_view text) {
    fmt::print(stderr, "{}: {}\n", kind, text);
}

Fields toFields(const TensorType& type) {
    Fields fields{{"dtype", toString(type.dtype)}, {"shape", toValue(type.shape)}};
    if (type.quantization) {
        fields.append("scale", type.quantization->scale);
        fields.append("zero_point", type.quantization->zeroPoint);
    }
    return fields;
}

}  // namespace sw::cli
