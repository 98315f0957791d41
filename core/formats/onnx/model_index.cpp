#include "core/formats/onnx/model_index.h"

#include <algorithm>
#include <queue>

#include "core/tensor/error.h"

namespace sw::onnx {

std::vector<std::string> tensorsReadBy(const Operation& operation) {
    std::vector<std::string> names = operation.inputs;
    if (!operation.captures) return names;
    for (const auto& capture : *operation.captures) names.push_back(capture.second);
    return names;
}

ModelIndex::ModelIndex(const Model& source) : model(source) {
    for (const StoredTensor& tensor : model.initializers) define(tensor.header["name"].text()).initializer = &tensor;
    for (const std::string& name : model.sparseNames) define(name);
    for (const Fields& input : model.inputs) {
        const std::string& name = input["name"].text();
        (entries_.contains(name) && !entries_[name].input ? entries_[name] : define(name)).input = &input;
    }
    for (const Operation& operation : model.operations) {
        for (const std::string& name : operation.outputs) {
            if (!name.empty()) define(name).producer = &operation;
        }
    }
    for (const Operation& operation : model.operations) {
        for (const std::string& name : tensorsReadBy(operation)) {
            if (!name.empty()) use(name);
        }
    }
    for (const Fields& output : model.outputs) use(output["name"].text()).output = &output;
    for (const Fields& value : model.values) entries_[value["name"].text()].value = &value;
    sort();
}

const ModelIndex::Entry& ModelIndex::operator[](const std::string& name) const {
    static const Entry none;
    const auto found = entries_.find(name);
    return found == entries_.end() ? none : found->second;
}

ModelIndex::Entry& ModelIndex::define(const std::string& name) {
    const auto [entry, isNew] = entries_.try_emplace(name);
    if (!isNew) throw Error("it defines the tensor {} twice", quote(name));
    return entry->second;
}

ModelIndex::Entry& ModelIndex::use(const std::string& name) {
    const auto found = entries_.find(name);
    if (found == entries_.end()) throw Error("it uses the tensor {}, which it never defines", quote(name));
    ++found->second.uses;
    return found->second;
}

void ModelIndex::sort() {
    const std::vector<Operation>& all = model.operations;
    std::vector<int> awaited(all.size());
    std::vector<std::vector<size_t>> readers(all.size());
    std::priority_queue<size_t, std::vector<size_t>, std::greater<>> ready;
    for (size_t k = 0; k < all.size(); ++k) {
        for (const std::string& name : tensorsReadBy(all[k])) {
            const Operation* producer = (*this)[name].producer;
            if (!producer) continue;
            readers[producer - all.data()].push_back(k);
            ++awaited[k];
        }
        if (awaited[k] == 0) ready.push(k);
    }
    while (!ready.empty()) {
        const size_t next = ready.top();
        ready.pop();
        order_.push_back(&all[next]);
        for (size_t reader : readers[next]) {
            if (--awaited[reader] == 0) ready.push(reader);
        }
    }
    if (order_.size() == all.size()) return;
    const Operation& stuck = all[std::ranges::max_element(awaited) - awaited.begin()];
    throw Error("its nodes form a cycle, at or before {}", quote(stuck.name.empty() ? stuck.type : stuck.name));
}

Fields withStandardOpset(Fields opsets, int64_t version) {
    if (opsets.find("")) opsets.erase("ai.onnx");
    opsets.set(opsets.find("ai.onnx") ? "ai.onnx" : "", version);
    return opsets;
}

int standardOpset(const Fields& opsets) {
    int64_t highest = 0;
    for (const auto& [domain, version] : opsets)
        if (isStandardDomain(domain)) highest = std::max(highest, version.integer());
    return static_cast<int>(std::min<int64_t>(highest, INT32_MAX));
}

}  // namespace sw::onnx
