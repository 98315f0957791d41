#include "core/formats/tflite/codes.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <iterator>
#include <sstream>

#include "core/tensor/error.h"

namespace sw::tflite {
namespace {

/// In the order of their codes.
constexpr const char* builtinNames =
    "ADD AVERAGE_POOL_2D CONCATENATION CONV_2D DEPTHWISE_CONV_2D DEPTH_TO_SPACE DEQUANTIZE EMBEDDING_LOOKUP FLOOR "
    "FULLY_CONNECTED HASHTABLE_LOOKUP L2_NORMALIZATION L2_POOL_2D LOCAL_RESPONSE_NORMALIZATION LOGISTIC "
    "LSH_PROJECTION LSTM MAX_POOL_2D MUL RELU RELU_N1_TO_1 RELU6 RESHAPE RESIZE_BILINEAR RNN SOFTMAX SPACE_TO_DEPTH "
    "SVDF TANH CONCAT_EMBEDDINGS SKIP_GRAM CALL CUSTOM EMBEDDING_LOOKUP_SPARSE PAD UNIDIRECTIONAL_SEQUENCE_RNN "
    "GATHER BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND TRANSPOSE MEAN SUB DIV SQUEEZE UNIDIRECTIONAL_SEQUENCE_LSTM "
    "STRIDED_SLICE BIDIRECTIONAL_SEQUENCE_RNN EXP TOPK_V2 SPLIT LOG_SOFTMAX DELEGATE BIDIRECTIONAL_SEQUENCE_LSTM "
    "CAST PRELU MAXIMUM ARG_MAX MINIMUM LESS NEG PADV2 GREATER GREATER_EQUAL LESS_EQUAL SELECT SLICE SIN "
    "TRANSPOSE_CONV SPARSE_TO_DENSE TILE EXPAND_DIMS EQUAL NOT_EQUAL LOG SUM SQRT RSQRT SHAPE POW ARG_MIN FAKE_QUANT "
    "REDUCE_PROD REDUCE_MAX PACK LOGICAL_OR ONE_HOT LOGICAL_AND LOGICAL_NOT UNPACK REDUCE_MIN FLOOR_DIV REDUCE_ANY "
    "SQUARE ZEROS_LIKE FILL FLOOR_MOD RANGE RESIZE_NEAREST_NEIGHBOR LEAKY_RELU SQUARED_DIFFERENCE MIRROR_PAD ABS "
    "SPLIT_V UNIQUE CEIL REVERSE_V2 ADD_N GATHER_ND COS WHERE RANK ELU REVERSE_SEQUENCE MATRIX_DIAG QUANTIZE "
    "MATRIX_SET_DIAG ROUND HARD_SWISH IF WHILE NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5 SCATTER_ND SELECT_V2 "
    "DENSIFY SEGMENT_SUM BATCH_MATMUL PLACEHOLDER_FOR_GREATER_OP_CODES CUMSUM CALL_ONCE BROADCAST_TO RFFT2D CONV_3D "
    "IMAG REAL COMPLEX_ABS HASHTABLE HASHTABLE_FIND HASHTABLE_IMPORT HASHTABLE_SIZE REDUCE_ALL CONV_3D_TRANSPOSE "
    "VAR_HANDLE READ_VARIABLE ASSIGN_VARIABLE BROADCAST_ARGS RANDOM_STANDARD_NORMAL BUCKETIZE RANDOM_UNIFORM "
    "MULTINOMIAL GELU DYNAMIC_UPDATE_SLICE RELU_0_TO_1 UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_MAX "
    "UNSORTED_SEGMENT_SUM ATAN2 UNSORTED_SEGMENT_MIN SIGN BITCAST BITWISE_XOR RIGHT_SHIFT STABLEHLO_LOGISTIC "
    "STABLEHLO_ADD STABLEHLO_DIVIDE STABLEHLO_MULTIPLY STABLEHLO_MAXIMUM STABLEHLO_RESHAPE STABLEHLO_CLAMP "
    "STABLEHLO_CONCATENATE STABLEHLO_BROADCAST_IN_DIM STABLEHLO_CONVOLUTION STABLEHLO_SLICE STABLEHLO_CUSTOM_CALL "
    "STABLEHLO_REDUCE STABLEHLO_ABS STABLEHLO_AND STABLEHLO_COSINE STABLEHLO_EXPONENTIAL STABLEHLO_FLOOR "
    "STABLEHLO_LOG STABLEHLO_MINIMUM STABLEHLO_NEGATE STABLEHLO_OR STABLEHLO_POWER STABLEHLO_REMAINDER "
    "STABLEHLO_RSQRT STABLEHLO_SELECT STABLEHLO_SUBTRACT STABLEHLO_TANH STABLEHLO_SCATTER STABLEHLO_COMPARE "
    "STABLEHLO_CONVERT STABLEHLO_DYNAMIC_SLICE STABLEHLO_DYNAMIC_UPDATE_SLICE STABLEHLO_PAD STABLEHLO_IOTA "
    "STABLEHLO_DOT_GENERAL STABLEHLO_REDUCE_WINDOW STABLEHLO_SORT STABLEHLO_WHILE STABLEHLO_GATHER "
    "STABLEHLO_TRANSPOSE DILATE STABLEHLO_RNG_BIT_GENERATOR REDUCE_WINDOW STABLEHLO_COMPOSITE STABLEHLO_SHIFT_LEFT "
    "STABLEHLO_CBRT STABLEHLO_CASE";

constexpr const char* typeNames =
    "float32 float16 int32 uint8 int64 string bool int16 complex64 int8 float64 complex128 uint64 resource variant "
    "uint32 uint16 int4 bfloat16";

struct OptionRow {
    int type;
    const char* operators;
    /// Each is NAME:KIND, with "=1" where that is its default. KIND is the first letter of Byte, Integer, Real or Text,
    /// or a vector's element size. "-" is a number that need not be understood.
    const char* fields;
};

// A table that is all numbers survives without a row. The others have one, so that their vectors are found.
constexpr auto optionRows = std::to_array<OptionRow>({
    {1, "CONV_2D", "padding:b stride_w:i stride_h:i activation:b dilation_w:i=1 dilation_h:i=1 bias_type:b"},
    {2, "DEPTHWISE_CONV_2D", "padding:b stride_w:i stride_h:i multiplier:i activation:b dilation_w:i=1 dilation_h:i=1"},
    {3, "CONCAT_EMBEDDINGS", "channels:i columns:4 widths:4"},
    {5, "AVERAGE_POOL_2D MAX_POOL_2D L2_POOL_2D", "padding:b stride_w:i stride_h:i filter_w:i filter_h:i activation:b"},
    {6, "SVDF", "rank:i activation:b asymmetric_inputs:b"},
    {8, "FULLY_CONNECTED", "activation:b weights_format:b keep_num_dims:b asymmetric_inputs:b bias_type:b"},
    {9, "SOFTMAX", "beta:r"},
    {10, "CONCATENATION", "axis:i activation:b"},
    {11, "ADD", "activation:b pot_scale_int16:b=1"},
    {12, "L2_NORMALIZATION", "activation:b"},
    {13, "LOCAL_RESPONSE_NORMALIZATION", "radius:i bias:r alpha:r beta:r"},
    {14, "LSTM", "activation:b cell_clip:r projection_clip:r kernel_type:b asymmetric_inputs:b"},
    {15, "RESIZE_BILINEAR", "new_height:i new_width:i align_corners:b half_pixel_centers:b"},
    {16, "CALL", "subgraph:i"},
    {17, "RESHAPE", "new_shape:4"},
    {19, "SPACE_TO_DEPTH", "block_size:i"},
    {21, "MUL", "activation:b"},
    {23, "GATHER", "axis:i batch_dims:i"},
    {27, "MEAN SUM REDUCE_PROD REDUCE_MAX REDUCE_MIN REDUCE_ANY REDUCE_ALL", "keep_dims:b"},
    {28, "SUB", "activation:b pot_scale_int16:b=1"},
    {29, "DIV", "activation:b"},
    {30, "SQUEEZE", "axes:4"},
    {32, "STRIDED_SLICE", "begin_mask:i end_mask:i ellipsis_mask:i new_axis_mask:i shrink_axis_mask:i offset:b"},
    {35, "SPLIT", "count:i"},
    {37, "CAST", "from:b to:b"},
    {40, "ARG_MAX", "output_type:b"},
    {49, "TRANSPOSE_CONV", "padding:b stride_w:i stride_h:i activation:b bias_type:b"},
    {55, "SHAPE", "output_type:b"},
    {57, "ARG_MIN", "output_type:b"},
    {58, "FAKE_QUANT", "min:r max:r bits:i narrow_range:b"},
    {59, "PACK", "count:i axis:i"},
    {61, "ONE_HOT", "axis:i"},
    {64, "UNPACK", "count:i axis:i"},
    {71, "UNIDIRECTIONAL_SEQUENCE_LSTM",
     "activation:b cell_clip:r projection_clip:r time_major:b asymmetric_inputs:b diagonal:b"},
    {74, "RESIZE_NEAREST_NEIGHBOR", "align_corners:b half_pixel_centers:b"},
    {75, "LEAKY_RELU", "alpha:r"},
    {77, "MIRROR_PAD", "symmetric:b"},
    {79, "SPLIT_V", "count:i"},
    {87, "REVERSE_SEQUENCE", "time_axis:i batch_axis:i"},
    {92, "IF", "then_subgraph:i else_subgraph:i"},
    {93, "WHILE", "condition_subgraph:i body_subgraph:i"},
    {94, "DEPTH_TO_SPACE", "block_size:i"},
    {101, "BATCH_MATMUL", "adj_x:b adj_y:b asymmetric_inputs:b"},
    {102, "CUMSUM", "exclusive:b reverse:b"},
    {103, "CALL_ONCE", "subgraph:i"},
    {106, "CONV_3D CONV_3D_TRANSPOSE",
     "padding:b stride_d:i stride_w:i stride_h:i activation:b dilation_d:i=1 dilation_w:i=1 dilation_h:i=1"},
    {111, "VAR_HANDLE", "container:t shared_name:t"},
    {115, "BUCKETIZE", "boundary_bits:4"},
    {116, "GELU", "approximate:b"},
    {secondUnion + 2, "", "axes:8"},
    {secondUnion + 3, "", "starts:8 limits:8 strides:8"},
    {secondUnion + 4, "",
     "strides:8 padding:8 lhs_dilation:8 rhs_dilation:8 reversal:1 - - input_axes:8 - - kernel_axes:8 - - "
     "output_axes:8 - - precision:4"},
    {secondUnion + 5, "", "target:t - configuration:t - computations:4 attributes:1"},
    {secondUnion + 6, "", "axes:8 body_subgraph:i"},
    {secondUnion + 7, "", "- update_axes:8 inserted_axes:8 operand_axes:8 - - update_subgraph:i"},
    {secondUnion + 9, "", "sizes:8"},
    {secondUnion + 10, "", "low:8 high:8 interior:8"},
    {secondUnion + 12, "", "lhs_batch:8 rhs_batch:8 lhs_contracting:8 rhs_contracting:8 precision:4"},
    {secondUnion + 13, "", "window:8 strides:8 base_dilations:8 window_dilations:8 padding:8 body_subgraph:i"},
    {secondUnion + 14, "", "- - comparator_subgraph:i"},
    {secondUnion + 15, "", "condition_subgraph:i body_subgraph:i"},
    {secondUnion + 16, "", "offset_axes:8 collapsed_axes:8 start_axes:8 - sizes:8"},
    {secondUnion + 17, "", "order:8"},
    {secondUnion + 21, "", "name:t decomposition_subgraph:i attributes:1"},
    {secondUnion + 23, "", "branches:4"},
});

std::vector<std::string> wordsIn(const char* text) {
    std::istringstream stream(text);
    return {std::istream_iterator<std::string>(stream), {}};
}

OptionField parsedField(const std::string& word) {
    const size_t colon = word.find(':');
    if (colon == std::string::npos) return {};
    const auto kind = static_cast<OptionField::Kind>(std::string_view("-birt148").find(word[colon + 1]));
    return {word.substr(0, colon), kind, word.ends_with("=1") ? 1 : 0};
}

/// The first has no fields.
const std::vector<OptionTable>& optionTables() {
    static const std::vector<OptionTable> tables = [] {
        std::vector<OptionTable> parsed(1);
        for (const OptionRow& row : optionRows) {
            parsed.push_back({row.type, wordsIn(row.operators)});
            std::ranges::transform(wordsIn(row.fields), std::back_inserter(parsed.back().fields), parsedField);
        }
        return parsed;
    }();
    return tables;
}

/// Names in the order of their codes.
class Enumeration {
public:
    Enumeration(std::string_view kind, const char* names) : prefix_(std::string(kind) + ' '), names_(wordsIn(names)) {}

    std::string nameOf(int code) const {
        return code >= 0 && code < std::ssize(names_) ? names_[code] : prefix_ + std::to_string(code);
    }

    int codeOf(std::string_view name) const {
        int code = static_cast<int>(std::ranges::find(names_, name) - names_.begin());
        if (name.starts_with(prefix_)) std::from_chars(name.data() + prefix_.size(), name.data() + name.size(), code);
        if (nameOf(code) != name) throw Error("TFLite has no {}{}", prefix_, quote(name));
        return code;
    }

private:
    std::string prefix_;
    std::vector<std::string> names_;
};

const Enumeration& builtins() {
    static const Enumeration all("builtin", builtinNames);
    return all;
}

const Enumeration& tensorTypes() {
    static const Enumeration all("type", typeNames);
    return all;
}

}  // namespace

std::string builtinName(int code) {
    return builtins().nameOf(code);
}

int builtinCode(std::string_view name) {
    return builtins().codeOf(name);
}

std::string typeName(int code) {
    return tensorTypes().nameOf(code);
}

int typeCode(std::string_view name) {
    return tensorTypes().codeOf(name);
}

OptionField OptionTable::field(size_t slot) const {
    const bool isKnown = slot < fields.size() && fields[slot].kind != OptionField::Unknown;
    return isKnown ? fields[slot] : OptionField{"field " + std::to_string(slot)};
}

const OptionTable& optionTable(int type) {
    const auto found = std::ranges::find(optionTables(), type, &OptionTable::type);
    return found == optionTables().end() ? optionTables()[0] : *found;
}

const OptionTable& optionTableOf(std::string_view builtin) {
    for (const OptionTable& table : optionTables())
        if (std::ranges::count(table.operators, builtin) > 0) return table;
    return optionTables()[0];
}

}  // namespace sw::tflite
