#include "core/formats/pytorch/classes.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "core/formats/pytorch/module_file.h"
#include "core/ops/weight_names.h"

namespace sw::pytorch {
namespace {

constexpr size_t bodyIndent = 8;
constexpr std::array plainNames{"x", "y"};

/// Those that the code itself uses, and those that flake8 finds hard to read.
UniqueNames namesForVariables() {
    UniqueNames names;
    for (const char* name :
         {"self", "torch",   "torchvision", "nn",    "F",          "super",   "range", "len", "int", "bool", "round",
          "list", "setattr", "slice",       "block", "ValueError", "WEIGHTS", "l",     "I",   "O",   "_"})
        names.claim(name);
    for (const std::string& helper : helperNames()) names.claim(helper);
    return names;
}

std::string camelCased(const std::string& text) {
    std::string name;
    for (bool starts = true; const char c : identifierLike(text)) {
        if (c != '_') name += starts ? static_cast<char>(std::toupper(c)) : c;
        starts = c == '_';
    }
    return name;
}

/// A variable is used again once its value has been read for the last time, as in `x = self.conv(x)`.
class Variables {
public:
    explicit Variables(const Body& body) : reserved_(namesForVariables()) {
        for (size_t k = 0; k < body.statements.size(); ++k)
            for (const std::string& key : keysIn(body.statements[k].code, Mark::Value)) {
                lastRead_[key] = k;
                ++readers_[key];
            }
        for (const std::string& key : keysIn(joined(body.outputs), Mark::Value)) {
            lastRead_[key] = SIZE_MAX;
            ++readers_[key];
        }
        for (const auto& [key, name] : body.inputs) {
            arguments.push_back(names_[key] = fresh(name));
            if (key[0] == '#') sizes_.insert(arguments.back());
        }
    }

    const std::string& operator[](const std::string& key) const { return names_.at(key); }
    void alias(const std::string& key, std::string code) { names_[key] = std::move(code); }

    /// After the statement's code has been given its names.
    Texts assign(const Statement& statement, size_t index) {
        Texts freed;
        const Texts read = keysIn(statement.code, Mark::Value);
        for (const std::string& key : read)
            if (lastRead_.at(key) == index && live_.contains(names_.at(key))) freed.push_back(names_.at(key));
        Texts reusable = freed;
        // A loop reads its further inputs again after it has written its results.
        if (!keysIn(statement.code, Mark::Targets).empty())
            std::erase_if(reusable, [&](const std::string& name) { return name != names_.at(read[0]); });
        std::erase_if(reusable,
                      [&](const std::string& name) { return sizes_.contains(name) || statement.targets[0][0] == '#'; });
        // A name says what a value is, so it lasts only through the steps that change that value alone.
        const bool keepsMeaning = statement.members.empty() && std::ranges::count_if(read, [](const std::string& key) {
                                                                   return key[0] != '#';
                                                               }) == 1;
        if (const auto* plain = std::ranges::find_if(
                plainNames, [&](const char* name) { return std::ranges::count(reusable, name) > 0; });
            plain != plainNames.end())
            reusable = {*plain};
        else if (!keepsMeaning && keysIn(statement.code, Mark::Targets).empty())
            reusable.clear();
        if (reusable.empty() && statement.targets[0][0] != '#' && !freed.empty() && live_.insert("x").second)
            reusable = {"x"};
        // The branch of a residual connection.
        const bool branches =
            read.size() == 1 && freed.empty() && names_.at(read[0]) == "x" && readers_.at(read[0]) == 2;
        if (branches && statement.targets[0][0] != '#' && live_.insert("y").second) reusable = {"y"};
        Texts targets;
        for (const std::string& key : statement.targets) {
            const bool reuses = targets.empty() && !reusable.empty();
            targets.push_back(names_[key] = !lastRead_.contains(key) ? "_"
                                            : reuses                 ? reusable[0]
                                                                     : fresh(statement.name));
            if (key[0] == '#') sizes_.insert(targets.back());
        }
        for (const std::string& name : freed)
            if (std::ranges::count(targets, name) == 0) live_.erase(name);
        return targets;
    }

    Texts arguments;

private:
    std::string fresh(const std::string& wanted) {
        const std::string stem = identifierLike(wanted);
        std::string name = stem;
        for (int number = 2; !UniqueNames(&reserved_).claim(name) || !live_.insert(name).second; ++number)
            name = fmt::format("{}_{}", stem, number);
        return name;
    }

    UniqueNames reserved_;
    std::map<std::string, size_t> lastRead_;
    std::map<std::string, int> readers_;
    std::map<std::string, std::string> names_;
    std::set<std::string> live_;
    std::set<std::string> sizes_;
};

class ClassWriter {
public:
    explicit ClassWriter(const ClassPlan& plan) : plan_(plan) {
        for (const Statement& statement : plan.body.statements)
            std::ranges::copy(statement.members, std::back_inserter(members_));
        for (const bool isFixed : {true, false}) {
            for (const std::string& key : members_) {
                const Member& member = plan.members.at(key);
                // The constructor fills in the buffers that are so named.
                const std::string name = member.kind == Member::Buffer ? "constant" : member.name;
                const bool passesAsBuffer = member.kind == Member::WrittenBuffer && name.starts_with("constant");
                if (member.isNameFixed == isFixed)
                    attributes_[key] = taken_.fresh(isFixed ? name : passesAsBuffer ? "values" : identifierLike(name));
            }
        }
        UniqueNames arguments = namesForVariables();
        for (const auto& [name, value] : plan.params)
            if (value.isNumber()) code_.params.emplace_back(name, arguments.fresh(identifierLike(name)));
        for (const std::string& key : members_)
            for (const std::string& size : keysIn(plan.members.at(key).constructor, Mark::InputSize))
                if (std::ranges::count(code_.sizes | std::views::keys, size) == 0)
                    code_.sizes.emplace_back(size, arguments.fresh(identifierLike(plan.sizeNames.at(size))));
    }

    ClassCode finish() {
        const std::string forward = forwardMethod();
        const std::string constructor = constructorMethod();
        code_.text = constructor.empty() ? forward : constructor + "\n" + forward;
        for (const std::string& key : members_)
            addWithPrefix(code_.tensors, attributes_.at(key), plan_.members.at(key).tensors);
        return std::move(code_);
    }

private:
    static const std::string& argumentFor(const std::vector<std::pair<std::string, std::string>>& arguments,
                                          const std::string& key) {
        return std::ranges::find(arguments, key, [](const auto& entry) { return entry.first; })->second;
    }

    std::string inForward(const std::string& code, const Variables& variables) {
        return withMarks(code, [&](Mark mark, const std::string& key) -> std::string {
            if (mark == Mark::Value) return variables[key];
            if (mark == Mark::Member) return "self." + attributes_.at(key);
            if (mark == Mark::Targets) return markOf(mark);
            std::string& attribute = mark == Mark::Device ? anchor_ : keptParams_[key];
            if (attribute.empty())
                attribute = taken_.fresh(mark == Mark::Device ? "anchor" : argumentFor(code_.params, key));
            return "self." + attribute + (mark == Mark::Device ? ".device" : "");
        });
    }

    std::string forwardMethod() {
        Variables variables(plan_.body);
        Texts lines;
        std::string returned;
        for (size_t k = 0; k < plan_.body.statements.size(); ++k) {
            const Statement& statement = plan_.body.statements[k];
            if (statement.code.empty()) continue;
            const std::string code = inForward(statement.code, variables);
            const bool isExpression = keysIn(code, Mark::Targets).empty();
            if (statement.isAlias) {
                variables.alias(statement.targets[0], code);
            } else if (isExpression && k + 1 == plan_.body.statements.size() && statement.targets.size() == 1 &&
                       plan_.body.outputs == Texts{markOf(Mark::Value, statement.targets[0])}) {
                returned = code;
            } else {
                std::string targets = joined(variables.assign(statement, k));
                const std::string whole = isExpression
                                              ? fmt::format("{} = {}", targets, code)
                                              : withMarks(code, [&](Mark, const std::string&) { return targets; });
                for (const auto line : std::views::split(whole, '\n'))
                    if (std::string text(line.begin(), line.end()); text != fmt::format("{0} = {0}", targets))
                        lines.push_back(std::move(text));
            }
        }
        if (returned.empty())
            returned = plan_.body.outputs.empty() ? "()" : inForward(joined(plan_.body.outputs), variables);
        lines.push_back("return " + returned);
        return methodOf("forward", variables.arguments, lines);
    }

    std::string constructorMethod() {
        Texts arguments;
        for (const auto& size : code_.sizes) arguments.push_back(size.second);
        for (const auto& [name, argument] : code_.params)
            arguments.push_back(argument + "=" + toJson(plan_.params[name]));
        Texts lines{"super().__init__()"};
        for (const auto& [name, value] : plan_.fixedParams) {
            const std::string& argument = argumentFor(code_.params, name);
            lines.push_back(fmt::format("if {} != {}:", argument, toJson(value)));
            lines.push_back(fmt::format(R"(    raise ValueError("{}: export again to change this"))", argument));
        }
        for (const auto& [name, attribute] : keptParams_)
            lines.push_back(fmt::format("self.{} = {}", attribute, argumentFor(code_.params, name)));
        if (!anchor_.empty())
            lines.push_back(fmt::format(R"(self.register_buffer("{}", torch.empty(0), persistent=False))", anchor_));
        for (const std::string& key : members_) {
            const Member& member = plan_.members.at(key);
            const std::string value = withMarks(member.constructor, [&](Mark mark, const std::string& name) {
                return argumentFor(mark == Mark::Param ? code_.params : code_.sizes, name);
            });
            const std::string& name = attributes_.at(key);
            lines.push_back(
                member.kind == Member::Module ? assignmentOf(name, value)
                : member.kind == Member::Parameter
                    ? assignmentOf(name, call("nn.Parameter", {value}))
                    : call("self.register_buffer",
                           {'"' + name + '"', value, member.kind == Member::Buffer ? "" : "persistent=False"}));
        }
        if (plan_.isModel && hasBuffers()) lines.emplace_back("load_constants(self)");
        return lines.size() == 1 && arguments.empty() ? "" : methodOf("__init__", arguments, lines);
    }

    bool hasBuffers() const {
        const auto isBuffer = [](const StoredTensor& tensor) {
            return tensor.name.substr(tensor.name.rfind('.') + 1).starts_with("constant");
        };
        return std::ranges::any_of(members_, [&](const std::string& key) {
            return plan_.members.at(key).kind == Member::Buffer ||
                   std::ranges::any_of(plan_.members.at(key).tensors, isBuffer);
        });
    }

    /// flake8 forbids assigning to the names that look like digits, and a layer's name is that of its weights.
    static std::string assignmentOf(const std::string& name, const std::string& value) {
        return name == "l" || name == "I" || name == "O" ? call("setattr", {"self", quote(name), value})
                                                         : fmt::format("self.{} = {}", name, value);
    }

    static std::string methodOf(std::string_view name, Texts arguments, const Texts& lines) {
        arguments.insert(arguments.begin(), "self");
        std::string text = laidOut(fmt::format("def {}:", call(name, arguments)), bodyIndent / 2);
        for (const std::string& line : lines) {
            const size_t inset = line.find_first_not_of(' ');
            text += laidOut(line.substr(inset), bodyIndent + inset);
        }
        return text;
    }

    const ClassPlan& plan_;
    Texts members_;
    UniqueNames taken_;
    std::map<std::string, std::string> attributes_;
    std::map<std::string, std::string> keptParams_;
    /// An empty buffer, which tells on which device the module is.
    std::string anchor_;
    ClassCode code_;
};

}  // namespace

Classes::Classes() {
    for (const char* name : {"Model", "Tensor", "Path", "Any", "Optional", "Sequence", "F", "I", "O", "WEIGHTS", "None",
                             "True", "False", "ValueError"})
        names_.claim(name);
}

std::string Classes::define(const std::string& wanted, const std::string& body) {
    std::string& name = nameByBody_[body];
    if (!name.empty()) return name;
    name = camelCased(wanted);
    for (int number = 2; !names_.claim(name); ++number) name = camelCased(wanted) + std::to_string(number);
    text_ += fmt::format("class {}(nn.Module):\n{}\n\n", name, body);
    return name;
}

ClassCode writeClass(ClassPlan plan, Classes& classes) {
    extractGroups(plan, classes);
    return ClassWriter(plan).finish();
}

std::string sequenceOf(const Texts& constructors, bool isSequential, const std::string& count) {
    // The first copy may differ from the others, since it is given another width.
    const bool isFirstAlike = constructors.front() == constructors.back();
    const int64_t alike = std::ssize(constructors) - (isFirstAlike ? 0 : 1);
    Texts items = constructors;
    if ((alike > 1 || !count.empty()) && std::ranges::count(constructors, constructors.back()) == alike) {
        const std::string times = count.empty() ? std::to_string(alike) : isFirstAlike ? count : count + " - 1";
        items = {isFirstAlike ? "" : constructors.front(),
                 fmt::format("*({} for _ in range({}))", constructors.back(), times)};
    }
    return isSequential ? call("nn.Sequential", items) : call("nn.ModuleList", {listOf(items)});
}

}  // namespace sw::pytorch
