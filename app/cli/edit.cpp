#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "app/cli/printing.h"
#include "app/cli/run_request.h"
#include "app/pictures/qt_text.h"
#include "app/pictures/value_text.h"
#include "compute/edit/names.h"
#include "compute/edit/proof.h"
#include "core/formats/formats.h"
#include "core/formats/graph/graph_file.h"
#include "core/io/files.h"
#include "core/rewrite/rewriter.h"

namespace sw::cli {
namespace {

using Flags = std::vector<StepArgument>;
using Pair = std::pair<std::string, std::string>;

/// Whether a flag is a part of the step that another began.
bool continues(const std::string& first, const std::string& flag) {
    if (first == "from" || first == "to") return flag == "from" || flag == "to";
    if (first == "shape" || first == "size") return flag == first;
    return (first == "then" && flag == "wire") || (first == "float16" && flag == "except");
}

std::vector<Flags> groupedIntoSteps(const Flags& flags) {
    std::vector<Flags> steps;
    for (const StepArgument& each : flags) {
        if (steps.empty() || !continues(steps.back()[0].flag, each.flag)) {
            if (each.flag == "wire" || each.flag == "except")
                throw UsageError("--{} must follow --{}", each.flag, each.flag == "wire" ? "then" : "float16");
            steps.emplace_back();
        }
        steps.back().push_back(each);
    }
    return steps;
}

std::string spelled(const Flags& flags) {
    std::vector<std::string> words;
    for (const StepArgument& each : flags) {
        words.push_back("--" + each.flag);
        for (const std::string& value : each.values) words.push_back(escape(value));
    }
    return fmt::to_string(fmt::join(words, " "));
}

int64_t wholeNumberOf(const StepArgument& given, const std::string& text) {
    int64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || end != text.data() + text.size())
        throw UsageError("--{} needs a whole number, not {}", given.flag, quote(text));
    return number;
}

class Surgeon {
public:
    explicit Surgeon(const Arguments& arguments) : arguments_(arguments), model_(openGivenGraph(arguments)) {}

    Fields take(const Flags& flags) {
        try {
            return applyAndProve(flags);
        } catch (const UsageError&) {
            throw;
        } catch (const Error& error) {
            throw Error("{}: {}\nNothing was written.", spelled(flags), error.what());
        }
    }

    std::vector<std::string> save() {
        for (const std::string& given : arguments_.inputs)
            if (!usedInputs_.contains(given))
                printWarning(fmt::format("-i {} was not used: no step ran a model with that input", quote(given)));
        model_.apply(rebasePaths(model_, arguments_.graph.parent_path(), arguments_.output.parent_path()));
        return saveGraph(model_, arguments_.output);
    }

private:
    /// At the first "=" that has the name of a value before it, since a name may hold one too.
    Pair split(const StepArgument& given, std::string_view form) const {
        const std::string& text = given.values[0];
        size_t sign = text.find('=');
        if (sign == std::string::npos) throw UsageError("--{} takes {}, not {}", given.flag, form, quote(text));
        for (size_t later = text.rfind('='); later != sign; later = text.rfind('=', later - 1)) {
            if (!surgery::isValueName(model_, text.substr(0, later))) continue;
            sign = later;
            break;
        }
        return {text.substr(0, sign), text.substr(sign + 1)};
    }

    std::vector<Pair> pairsOf(const Flags& flags, std::string_view flag, std::string_view form) const {
        std::vector<Pair> pairs;
        for (const StepArgument& each : flags)
            if (each.flag == flag) pairs.push_back(split(each, form));
        return pairs;
    }

    static std::vector<std::string> valuesOf(const Flags& flags, std::string_view flag) {
        std::vector<std::string> values;
        for (const StepArgument& each : flags)
            if (each.flag == flag) values.push_back(each.values[0]);
        return values;
    }

    Graph openOther(const std::string& file) const {
        const std::filesystem::path path = resolvePath(file);
        Graph other = openGraph(path);
        other.apply(rebasePaths(other, path.parent_path(), arguments_.graph.parent_path()));
        return other;
    }

    surgery::Step stepFor(const Flags& flags) const {
        const auto& [flag, values] = flags[0];
        if (flag == "size") {
            std::map<std::string, int64_t> sizes;
            for (const auto& [name, text] : pairsOf(flags, "size", "NAME=N"))
                sizes[name] = wholeNumberOf(flags[0], text);
            return surgery::fixSizes(model_, sizes);
        }
        if (flag == "rename") {
            const auto [old, name] = split(flags[0], "OLD=NEW");
            return surgery::rename(model_, old, name);
        }
        if (flag == "shape") {
            std::map<std::string, Shape> shapes;
            for (const auto& [input, text] : pairsOf(flags, "shape", "INPUT=SHAPE"))
                shapes[input] = parseShape(toQString(text));
            return surgery::setShapes(model_, shapes);
        }
        if (flag == "replace") return surgery::replace(model_, openOther(values[0]), openOther(values[1]));
        if (flag == "then") return surgery::join(model_, openOther(values[0]), pairsOf(flags, "wire", "OUT=IN"));
        if (flag == "uint8") return surgery::takeBytes(model_, values[0]);
        if (flag == "simplify") return surgery::simplify(model_, formatNamedBy(arguments_.output)->isForRuntime);
        if (flag == "float16") return surgery::halve(model_, valuesOf(flags, "except"));
        if (flag == "opset") return surgery::setOpset(model_, wholeNumberOf(flags[0], values[0]));
        return surgery::cut(model_, valuesOf(flags, "from"), valuesOf(flags, "to"));
    }

    /// Inputs come and go from step to step, so each run takes the files for those that are there.
    Request givenData() {
        Arguments own = arguments_;
        const std::vector<Slot> inputs = nodesWithRole(model_, Role::Input);
        std::erase_if(own.inputs, [&](const std::string& given) {
            return std::ranges::none_of(inputs, [&](Slot slot) { return given.starts_with(model_.idOf(slot) + "="); });
        });
        usedInputs_.insert(own.inputs.begin(), own.inputs.end());
        return makeRunRequest(model_, own);
    }

    Fields applyAndProve(const Flags& flags) {
        const surgery::Step step = stepFor(flags);
        Graph edited = model_;
        edited.apply(step.patch);
        surgery::Proof proof;
        if (step.claim != surgery::Claim::Nothing && !arguments_.skipsProof)
            proof = surgery::prove(model_, edited, step.claim, givenData());
        model_ = std::move(edited);
        if (!arguments_.json) fmt::print("{}.{}\n", step.summary, proof.difference ? " " + proof.report : "");
        if (!proof.difference && !proof.report.empty()) printWarning(proof.report);
        for (const std::string& note : step.notes) printRemark("note", note);
        return {{"step", spelled(flags)},
                {"summary", step.summary},
                {"difference", proof.difference ? Value(*proof.difference) : Value()},
                {"notes", step.notes}};
    }

    const Arguments& arguments_;
    Graph model_;
    std::set<std::string> usedInputs_;
};

}  // namespace

int edit(const Arguments& arguments) {
    if (!formatNamedBy(arguments.output))
        throw UsageError("{} must end in .json, .onnx, .tflite or .py, which says what to write",
                         quote(arguments.output.string()));
    if (arguments.steps.empty())
        throw UsageError("edit needs a step, such as --simplify. convert writes a model as it is");
    const std::vector<Flags> steps = groupedIntoSteps(arguments.steps);
    Surgeon surgeon(arguments);
    Value::List reports;
    for (const Flags& flags : steps) reports.emplace_back(surgeon.take(flags));
    const std::vector<std::string> notes = surgeon.save();
    for (const std::string& note : notes) printRemark("note", note);
    if (arguments.json) printJson({{"file", arguments.output.string()}, {"steps", reports}, {"notes", notes}});
    return exitDone;
}

}  // namespace sw::cli
