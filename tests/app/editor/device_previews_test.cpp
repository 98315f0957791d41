#include <gmock/gmock.h>

#include "app/editor/viewer/preview_runner.h"
#include "compute/vulkan/vulkan_backend.h"
#include "core/graph/edits.h"
#include "tests/support/graphs.h"

namespace sw::editor {
namespace {

class PreviewsOnADevice : public testing::Test {
protected:
    PreviewOutcome runOn(PreviewRunner& runner, std::vector<Wire> viewed = {}) {
        moved = 0;
        return runner.run({.model = graph.snapshot(),
                           .wanted = {{"x"}, {"first"}, {"scaled"}, {"second"}},
                           .shown = std::vector<Preview>(4),
                           .viewed = std::move(viewed),
                           .cacheBudget = 1 << 28},
                          {});
    }

    static constexpr int64_t valueBytes = int64_t{16} * 16 * 256 * 4;
    Graph graph = test::graphOf(R"(
        {"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [1, 16, 16, 256], "layout": "NHWC", "fill": "noise"}},
        {"id": "first", "op": "conv", "inputs": ["x"], "attrs": {"filters": 256, "kernel": [1, 1]}},
        {"id": "scaled", "op": "eltwise", "inputs": ["first", "x"], "attrs": {"mode": "sum"}},
        {"id": "second", "op": "conv", "inputs": ["scaled"], "attrs": {"filters": 256, "kernel": [1, 1]}})");
    int64_t moved = 0;
    bool isLost = false;
    PreviewRunner onDevice{std::make_unique<Session>(vulkan::makeBackend(
        {.onTransfer = [this](int64_t bytes) { moved += bytes; },
         .intercept = [this](std::string_view) { return isLost ? vulkan::Fault::DeviceLost : vulkan::Fault::None; }}))};
    PreviewRunner onHost{std::make_unique<Session>(BackendKind::Cpu)};
};

TEST_F(PreviewsOnADevice, AnEditMovesOnlyThumbnailsAndTheValueInTheViewer) {
    runOn(onDevice);
    EXPECT_GT(moved, 3 * valueBytes);
    graph.apply(setAttribute(graph, "scaled", "output_factor", 2));
    const PreviewOutcome outcome = runOn(onDevice);
    RecordProperty("bytes", static_cast<int>(moved));
    EXPECT_EQ(outcome.report.computedCount, 2);
    EXPECT_LT(moved, valueBytes / 8);
    EXPECT_FALSE(outcome.previews[3].tensor->isLoaded());
    EXPECT_TRUE(runOn(onDevice, {{"second"}}).previews[3].tensor->isLoaded());
    EXPECT_THAT(moved, testing::AllOf(testing::Ge(valueBytes), testing::Lt(valueBytes * 9 / 8)));
}

TEST_F(PreviewsOnADevice, AreThoseOfTheHost) {
    graph.apply(setAttribute(graph, "scaled", "mode", "div"));
    graph.apply(setAttribute(graph, "first", "activation", "relu"));
    graph.apply(Patch().put({"second", "eltwise", {{"scaled"}, {"first"}}, {{"mode", "div"}}}));
    const PreviewOutcome got = runOn(onDevice);
    for (const Preview& preview : std::span(got.previews).subspan(1)) {
        EXPECT_FALSE(preview.tensor->isLoaded());
        const Statistics wanted = statisticsOf(*preview.tensor);
        EXPECT_EQ(preview.statistics.minimum, wanted.minimum);
        EXPECT_EQ(preview.statistics.maximum, wanted.maximum);
        EXPECT_EQ(preview.statistics.nanCount, wanted.nanCount);
        EXPECT_EQ(preview.statistics.infinityCount, wanted.infinityCount);
        EXPECT_NEAR(preview.statistics.mean, wanted.mean, 1e-5 * wanted.mean);
        EXPECT_NEAR(preview.statistics.deviation, wanted.deviation, 1e-5 * wanted.deviation);
        EXPECT_EQ(preview.thumbnail.image, thumbnailOf(*preview.tensor, wanted, preview.axes).image);
    }
    EXPECT_GT(got.previews[3].statistics.nanCount, 0);
}

TEST_F(PreviewsOnADevice, GoOnOnTheCpuWhenItIsLostWithTheirValues) {
    runOn(onDevice);
    isLost = true;
    graph.apply(setAttribute(graph, "scaled", "output_factor", 2));
    const PreviewOutcome outcome = runOn(onDevice);
    EXPECT_THAT(outcome.report.failures, testing::IsEmpty());
    EXPECT_THAT(outcome.report.fallbacks.at(0).reason, testing::HasSubstr("was lost"));
    EXPECT_NEAR(outcome.previews[3].statistics.maximum, runOn(onHost).previews[3].statistics.maximum, 1e-4);
}

TEST_F(PreviewsOnADevice, GoOnOnTheCpuWhenAStageMeetsTheLoss) {
    graph.apply(Patch().put({"second", "nonzero", {{"scaled"}}}));
    runOn(onDevice);
    isLost = true;
    graph.apply(setAttribute(graph, "scaled", "activation", "relu"));
    const PreviewOutcome outcome = runOn(onDevice);
    EXPECT_THAT(outcome.report.failures, testing::IsEmpty());
    EXPECT_EQ(outcome.previews[3].statistics.maximum, 255);
}

TEST_F(PreviewsOnADevice, MeasureTheDeviationOfAMaskOfTheLargestFloats) {
    graph.apply(Patch()
                    .put({"first", "unary", {{"x"}}, {{"mode", "sign"}}})
                    .put({"scaled", "eltwise", {{"first"}, {"first"}}, {{"mode", "max"}, {"output_factor", 3e38}}})
                    .put({"x",
                          "input",
                          {},
                          {{"dtype", "float32"}, {"shape", Dims{256, 256}}, {"fill", "noise"}, {"range", Dims{-1, 1}}}})
                    .put({"second", "unary", {{"x"}}, {{"mode", "abs"}}}));
    EXPECT_NEAR(runOn(onDevice).previews[2].statistics.deviation, 3e38, 1e36);
}

}  // namespace
}  // namespace sw::editor
