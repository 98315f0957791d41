#include <cmath>

#include "core/formats/onnx/operators/windows.h"

namespace sw::onnx {
namespace {

/// Whether the first window does, or with other sizes could, pass the input by less than a stride.
bool mayJustOverhang(const NodeImport& node) {
    const CheckedNode pool(Node{.op = "pool", .inputs = {{"data"}}, .attrs = node.soFar().attrs});
    if (!pool.isSound() || pool.attrs.boolean("ceil_mode")) return false;
    const Dims kernel = pool.attrs.integers("kernel");
    const Fact* data = node.factIfKnown(0);
    for (size_t k = 0; k < kernel.size(); ++k) {
        const ops::WindowAxis window(pool.attrs, k, kernel[k]);
        const Size size = data && data->shape.size() > k + 2 ? data->shape[k + 2] : Size::unknown();
        const int64_t tooFew = window.span() - window.given.before - window.given.after - 1;
        if (window.justOverhangs(size.isNumber() ? size : std::max<int64_t>(tooFew, 0))) return true;
    }
    return false;
}

void importPool(NodeImport& node, std::string_view mode) {
    node.become("pool", 1, {{"mode", mode}});
    if (mode == "lp") node.copy("p", "p");
    if (node.operation.type.starts_with("Global")) {
        node.set("kernel", "global");
        node.set("layout", "NCHW");
        return;
    }
    node.copy("kernel_shape", "kernel");
    importWindow(node);
    node.copyFlag("ceil_mode", "ceil_mode");
    node.set("partial_window", mayJustOverhang(node));
    if (mode == "avg") node.copyFlag("count_include_pad", "count_include_pad");
    if (mode != "max") return;
    node.set("indices", node.outputCount() > 1);
    if (node.outputCount() > 1)
        node.copyFlag("storage_order", "column_major");
    else
        node.ignore("storage_order");
}

Symbol pPower(NodeExport& node, const Symbol& x) {
    return node.withNumber("Pow", node.emit("Abs", {x}), node.attrs.real("p"));
}

/// Our rounding of sum / count, where the sum is `high` * 2^32 + `low` because it may not fit 64 bits.
Symbol roundedQuotient(NodeExport& node, const std::function<Symbol(const Symbol&)>& sumOf, const Symbol& cells,
                       const Symbol& count) {
    constexpr int64_t half = int64_t{1} << 32;
    const auto divide = [&](const Symbol& sum) {
        const Symbol quotient = node.emit("Div", {sum, count});
        return std::pair(quotient, node.emit("Sub", {sum, node.emit("Mul", {quotient, count})}));
    };
    const Symbol zero = node.scalar(DType::Int64, 0);
    if (node.fact(0).dtype != DType::Int64) {
        const Symbol sum = sumOf(cells);
        const Symbol nudge = node.emit("Mul", {node.emit("Sign", {sum}), node.withNumber("Div", count, 2)});
        return node.emit("Div", {node.emit("Add", {sum, nudge}), count});
    }
    const Symbol highCells = node.withNumber("Div", cells, half);
    const auto [high, carried] = divide(sumOf(highCells));
    const Symbol lowSum = sumOf(node.emit("Sub", {cells, node.withNumber("Mul", highCells, half)}));
    const Symbol rest = node.emit("Add", {node.withNumber("Mul", carried, half), lowSum});
    const Symbol remainder = node.emit("Mod", {rest, count});
    const Symbol floor = node.emit(
        "Add", {node.withNumber("Mul", high, half), node.emit("Div", {node.emit("Sub", {rest, remainder}), count})});
    const Symbol tieGoesUp = node.cast(node.emit("Not", {node.compare("Less", floor, zero)}), DType::Int64);
    const Symbol goesUp =
        node.compare("Greater", node.emit("Add", {node.withNumber("Mul", remainder, 2), tieGoesUp}), count);
    return node.emit("Add", {floor, node.cast(goesUp, DType::Int64)});
}

Symbol globalPool(NodeExport& node, const Symbol& x) {
    const std::string& mode = node.attrs.word("mode");
    if (x.dtype && !isFloat(*x.dtype)) {
        const Dims axes = axisRange(2, node.rank());
        if (mode == "max") return node.reduce("ReduceMax", x, axes);
        Symbol count = node.integers({1});
        for (int64_t axis : axes)
            count = node.emit("Mul", {count, node.size(static_cast<int>(axis) - (node.isChannelsFirst() ? 0 : 1))});
        const auto sumOf = [&](const Symbol& cells) { return node.reduce("ReduceSum", cells, axes); };
        return node.cast(roundedQuotient(node, sumOf, node.cast(x, DType::Int64), count), *x.dtype);
    }
    if (mode == "max" || mode == "avg") return node.emit(mode == "max" ? "GlobalMaxPool" : "GlobalAveragePool", {x});
    const Symbol real = node.cast(x, node.realType());
    const Symbol result =
        mode == "l2" ? node.emit("Sqrt", {node.emit("GlobalAveragePool", {node.emit("Mul", {real, real})})})
                     : node.withNumber("Pow", node.reduce("ReduceSum", pPower(node, real), axisRange(2, node.rank())),
                                       1 / node.attrs.real("p"));
    return node.cast(result, typeOf(x));
}

/// A pool with a kernel: ONNX's own where ONNX Runtime gives our values, and else windows over a padded tensor.
class PoolExport {
public:
    explicit PoolExport(NodeExport& node)
        : node_(node), window_(node, node.attrs.integers("kernel")), overhang_(window_.axes.size()) {
        if (window_.isFitted()) return;
        if (!node.attrs.boolean("ceil_mode")) {
            for (size_t k = 0; node.factIfKnown(0) && k < overhang_.size(); ++k)
                if (window_.axes[k].justOverhangs(node.fact(0).shape[k + (node.isChannelsFirst() ? 2 : 1)]))
                    overhang_[k].after = window_.axes[k].stride - 1;
            return;
        }
        // With this much more padding, the floor counts the same windows as ceil_mode.
        for (size_t k = 0; const ops::WindowAxis& axis : window_.axes)
            overhang_[k++].after = std::min(axis.stride - 1, axis.span() - 1 - axis.given.after);
    }

    Symbol pool(const Symbol& x) {
        const std::string& mode = node_.attrs.word("mode");
        if (mode == "max") return highest(x);
        if (x.dtype && !isFloat(*x.dtype)) return integerAverage(x);
        if (mode == "avg") return average(x);
        if (auto own = ownAttributes(18); mode == "lp" && own && node_.attrs["p"].isWhole()) {
            own->set("p", node_.attrs.integer("p"));
            return node_.emit("LpPool", {x}, *own);
        }
        const Symbol real = node_.cast(x, node_.realType());
        const Symbol result =
            mode == "l2" ? node_.emit("Sqrt", {average(node_.emit("Mul", {real, real}))})
                         : node_.withNumber("Pow", sums(padded(pPower(node_, real), 0, 0)), 1 / node_.attrs.real("p"));
        return node_.cast(result, typeOf(x));
    }

    Symbols poolWithIndices(const Symbol& x) {
        node_.need(8);
        std::optional<Fields> own = ownAttributes(10);
        if (!own || !node_.isChannelsFirst())
            throw Error("ONNX gives the indices of a pool only for NCHW, and for windows that its MaxPool can say");
        if (node_.attrs.boolean("column_major")) own->set("storage_order", 1);
        const Symbols results = node_.append({.type = "MaxPool", .attributes = *own}, {x}, node_.resultTypes());
        return {node_.activate(results[0]), results[1]};
    }

private:
    bool isPadded() const { return !node_.attrs.is("padding", "valid"); }
    bool countsPadding() const { return node_.attrs.boolean("count_include_pad"); }
    bool roundsUp() const { return node_.attrs.boolean("ceil_mode") && !window_.isFitted(); }

    bool overhangs() const {
        return roundsUp() || std::ranges::any_of(overhang_, [](const Padding& each) { return each.after > 0; });
    }

    /// `dilatesSince` is the opset from which the operator takes dilations.
    std::optional<Fields> ownAttributes(int dilatesSince) const {
        // Padding with dilation may leave a window empty, and may be wider than the kernel, which ONNX Runtime refuses.
        if (window_.isDilated() && (isPadded() || node_.opset < dilatesSince)) return std::nullopt;
        std::optional<Fields> own = window_.attributes();
        if (!own || !roundsUp()) return own;
        // Before opset 22, ONNX's shape inference keeps a last window that starts past the input.
        const bool mayDrop = std::ranges::any_of(
            window_.axes, [](const ops::WindowAxis& axis) { return axis.stride > axis.span() - axis.given.after; });
        if (node_.opset < (mayDrop ? 22 : node_.attrs.is("mode", "lp") ? 18 : 10)) return std::nullopt;
        own->set("ceil_mode", 1);
        return own;
    }

    Symbol padded(const Symbol& x, Number padding, Number overhang) {
        return node_.pad(window_.pad(x, padding), spatialAmounts(overhang_), overhang);
    }

    /// Folds each window's cells by strided slices, one axis at a time, which works for any type.
    Symbol foldSlices(std::string_view type, Symbol x) {
        // In opset 10, ONNX infers that a slice keeps a named size, and ONNX Runtime plans its memory by that.
        if (node_.opset == 10 && !toDims(node_.fact(0).shape)) node_.need(11);
        for (int64_t axis = 2; const ops::WindowAxis& along : window_.axes) {
            const auto tap = [&](int64_t index) {
                const int64_t fromEnd = (along.kernel - 1 - index) * along.dilation;
                return node_.slice(x, {index * along.dilation}, {fromEnd == 0 ? INT64_MAX : -fromEnd}, {axis},
                                   {along.stride});
            };
            Symbol folded = tap(0);
            for (int64_t index = 1; index < along.kernel; ++index) folded = node_.emit(type, {folded, tap(index)});
            x = folded;
            ++axis;
        }
        return x;
    }

    Symbol meansOfPadded(const Symbol& x) {
        // Told VALID, ONNX Runtime does not fold the Pad back into the pool, where it would miscount it.
        Fields attributes = window_.steps();
        attributes.set("auto_pad", "VALID");
        return node_.emit("AveragePool", {x}, attributes);
    }

    Symbol sums(const Symbol& x) {
        if (!isFloat(typeOf(x)) || window_.isDilated()) return foldSlices("Add", x);
        return node_.withNumber("Mul", meansOfPadded(x), elementCount(node_.attrs.integers("kernel")));
    }

    /// How many cells each window counts, and 1 for none.
    Symbol divisors(DType dtype) {
        if (!overhangs() && (countsPadding() || !isPadded()))
            return node_.scalar(dtype, elementCount(node_.attrs.integers("kernel")));
        Symbols sizes{node_.integers({1, 1})};
        for (int k = 0; k < std::ssize(window_.axes); ++k)
            sizes.push_back(node_.size(k + (node_.isChannelsFirst() ? 2 : 1)));
        const Symbol counts = sums(padded(node_.filled(node_.join(sizes), dtype, 1), countsPadding() ? 1 : 0, 0));
        return window_.isDilated() ? node_.clip(counts, 1, std::nullopt) : counts;
    }

    Symbol highest(const Symbol& x) {
        const bool isWide = x.dtype && isInteger(*x.dtype) && byteSize(*x.dtype) > 2;
        if (const auto own = ownAttributes(10); own && !isWide) return node_.emit("MaxPool", {x}, *own);
        const Number lowest = isFloat(typeOf(x)) ? Number(-INFINITY) : Number(lowestInteger(typeOf(x)));
        return foldSlices("Max", padded(x, lowest, lowest));
    }

    Symbol average(const Symbol& x) {
        // ONNX Runtime miscounts some paddings under count_include_pad.
        if (const auto own = ownAttributes(19); own && !(countsPadding() && isPadded()))
            return node_.emit("AveragePool", {x}, *own);
        if (countsPadding() && !overhangs() && !window_.isDilated()) return meansOfPadded(padded(x, 0, 0));
        return node_.cast(
            node_.emit("Div", {sums(padded(node_.cast(x, node_.realType()), 0, 0)), divisors(node_.realType())}),
            typeOf(x));
    }

    Symbol integerAverage(const Symbol& x) {
        const int64_t zeroPoint = node_.realZero();
        const Symbol count = divisors(DType::Int64);
        const auto sumOf = [&](const Symbol& cells) {
            if (zeroPoint == 0) return sums(padded(cells, 0, 0));
            // Every cell that counts and is not real stands for zero.
            const Symbol real = sums(padded(node_.withNumber("Sub", cells, zeroPoint), 0, 0));
            return node_.emit("Add", {real, node_.withNumber("Mul", count, zeroPoint)});
        };
        return node_.cast(roundedQuotient(node_, sumOf, node_.cast(x, DType::Int64), count), typeOf(x));
    }

    NodeExport& node_;
    Window window_;
    std::vector<Padding> overhang_;
};

Symbols exportPool(NodeExport& node) {
    if (node.attrs.boolean("indices")) return PoolExport(node).poolWithIndices(node.input(0));
    if (const auto empty = node.emptyResult()) return {*empty};
    const Symbol x = node.toChannelsFirst(node.input(0));
    return {node.fromChannelsFirst(
        node.activate(node.attrs.is("kernel", "global") ? globalPool(node, x) : PoolExport(node).pool(x)))};
}

}  // namespace

void addPoolRules(Rules& rules) {
    rules.imports["AveragePool"] =
        rules.imports["GlobalAveragePool"] = [](NodeImport& node) { importPool(node, "avg"); };
    rules.imports["MaxPool"] = rules.imports["GlobalMaxPool"] = [](NodeImport& node) { importPool(node, "max"); };
    rules.imports["LpPool"] = rules.imports["GlobalLpPool"] = [](NodeImport& node) { importPool(node, "lp"); };
    rules.exports["pool"] = exportPool;
}

}  // namespace sw::onnx
