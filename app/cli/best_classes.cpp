#include "app/cli/best_classes.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "app/cli/printing.h"
#include "app/pictures/input_files.h"
#include "core/formats/source_model.h"
#include "core/ops/constants.h"

namespace sw::cli {

std::vector<std::string> givenLabels(const Arguments& arguments, const Graph& graph) {
    return arguments.labels.empty() ? classLabelsOf(graph) : readLabels(arguments.labels);
}

Value::List bestClasses(const std::string& output, const Tensor& scores, int count,
                        const std::vector<std::string>& labels) {
    constexpr int64_t mostRows = 64;
    int64_t classes = 1;
    for (const int64_t size : scores.dims()) classes = size == 1 ? classes : size;
    if (scores.count() == 0 || scores.count() / classes > mostRows) {
        printRemark("note", fmt::format("output {} is not listed: its shape, {}, is not a few rows of scores",
                                        quote(output), toString(scores.dims())));
        return {};
    }
    const bool isLabelled = std::ssize(labels) == classes;
    if (!labels.empty() && !isLabelled)
        printRemark("note", fmt::format("output {} has {} classes, so the {} labels do not name them", quote(output),
                                        classes, labels.size()));
    const Quantization grid = scores.quantization().value_or(Quantization{1, 0});
    Value::List rows;
    for (int64_t first = 0; first < scores.count(); first += classes) {
        const auto scoreOf = [&](int64_t index) {
            return (scores.at(first + index).real() - static_cast<double>(grid.zeroPoint)) * grid.scale;
        };
        Dims order(classes);
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, std::greater(), [&](int64_t index) {
            return std::isnan(scoreOf(index)) ? -INFINITY : scoreOf(index);
        });
        order.resize(std::min<int64_t>(count, classes));
        Value::List best;
        for (const int64_t index : order) {
            Fields entry{{"index", index}, {"score", elementValue(scoreOf(index), DType::Float32)}};
            if (isLabelled) entry.append("label", labels[index]);
            best.emplace_back(std::move(entry));
        }
        rows.emplace_back(std::move(best));
    }
    return rows;
}

void printBestClasses(const Value::List& rows) {
    for (size_t k = 0; k < rows.size(); ++k) {
        if (rows.size() > 1) fmt::print("  row {}\n", k);
        for (const Value& entry : rows[k].list()) {
            const Fields& best = entry.fields();
            const Value& score = best["score"];
            fmt::print("  {:>10}  {}{}\n", score.isText() ? score.text() : fmt::format("{:.4g}", score.real()),
                       best["label"].isText() ? escape(best["label"].text()) + ", " : "",
                       fmt::format("class {}", best["index"].integer()));
        }
    }
}

}  // namespace sw::cli
