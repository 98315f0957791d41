#include "tests/support/cases.h"

#include <set>
#include <sstream>

#include "core/formats/graph/graph_file.h"
#include "core/io/files.h"
#include "core/io/json.h"
#include "core/ops/attributes.h"
#include "tests/support/graphs.h"

namespace sw::test {
namespace {

std::map<std::string, Tensor> tensorsOf(const Value& byName) {
    std::map<std::string, Tensor> tensors;
    if (byName.isNull()) return tensors;
    for (const auto& [name, plain] : byName.fields()) {
        const Fields& fields = plain.fields();
        tensors[name] =
            toTensor(fields["values"], *parseDType(fields["dtype"].text())).reshaped(integersOf(fields["shape"]));
    }
    return tensors;
}

}  // namespace

const std::vector<GraphCase>& graphCases() {
    static const std::vector<GraphCase> all = [] {
        std::vector<GraphCase> cases;
        const std::filesystem::directory_iterator folder(sourcePath("tests/cases"));
        for (const auto& path : std::set<std::filesystem::path>(begin(folder), end(folder))) {
            std::istringstream lines(path.extension() == ".jsonl" ? readFile(path) : "");
            for (std::string line; std::getline(lines, line);) {
                const Fields fields = parseJson(line).fields();
                cases.push_back({fields["name"].text(), parseGraph(toJson(fields["graph"]), {}),
                                 tensorsOf(fields["inputs"]), tensorsOf(fields["outputs"]), fields});
            }
        }
        return cases;
    }();
    return all;
}

}  // namespace sw::test
