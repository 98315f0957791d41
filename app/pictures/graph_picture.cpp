#include "app/pictures/graph_picture.h"

#include <QBuffer>
#include <QPainter>
#include <QSvgGenerator>
#include <cmath>

#include <algorithm>
#include "app/pictures/arrange_nodes.h"
#include "app/pictures/folding.h"
#include "app/pictures/frames.h"
#include "app/pictures/tensor_picture.h"
#include "app/pictures/wire_painter.h"
#include "core/formats/dot/dot.h"
#include "core/infer/inference.h"
#include "core/io/files.h"

namespace sw {
namespace {

constexpr double drawingMargin = 16;

class Drawing {
public:
    explicit Drawing(Graph graph) : frames_(framesOf(graph)) {
        const Inference inference(graph);
        graph.apply(arrangeUnplaced(graph, inference, Bodies::None));
        const std::vector<Slot> drawn = withoutFolded(graph, graph.nodeSlots());
        std::vector<int> indexOf(graph.slotCount(), -1);
        for (const Slot slot : drawn) {
            indexOf[slot] = static_cast<int>(nodes_.size());
            nodes_.push_back(figureOf(graph, inference, slot, Bodies::None));
            bounds_ |= nodes_.back().bounds();
        }
        for (const Slot slot : drawn) {
            for (int port = 0; port < std::ssize(graph.sources(slot)); ++port) {
                const Source source = graph.sources(slot)[port];
                if (source.slot == noSlot || indexOf[source.slot] < 0) continue;
                const NodeFigure& from = nodes_[indexOf[source.slot]];
                const NodeFigure& to = nodes_[indexOf[slot]];
                const int output = source.port < std::ssize(from.outputs) ? source.port : 0;
                wires_.emplace_back(WireFigure::leaving(from, output, to.inputAt(port)), wireStateOf(from, to, port));
            }
        }
        for (const Frame& frame : frames_) bounds_ |= frame.box;
        bounds_.adjust(-drawingMargin, -drawingMargin, drawingMargin, drawingMargin);
    }

    const QRectF& bounds() const { return bounds_; }

    /// Cuts the whole into pieces of about this width, where no node is in the way. Each is only as high as its
    /// content.
    std::vector<QRectF> lines(double width) const {
        std::vector<QRectF> taken;
        taken.reserve(nodes_.size());
        for (const NodeFigure& node : nodes_) taken.push_back(node.bounds());
        for (const Frame& frame : frames_)
            if (frame.isNote) taken.push_back(frame.box);
        std::ranges::sort(taken, {}, &QRectF::left);
        std::vector<QRectF> pieces{bounds_};
        double reached = bounds_.left();
        for (const QRectF& rect : taken) {
            if (rect.left() > reached && rect.right() - pieces.back().left() > width) {
                // The bends belong to the wires' targets, and show on the new line where each comes from.
                const double cut = std::max(reached, rect.left() - wireBendWidth);
                pieces.back().setRight(cut);
                pieces.emplace_back(QPointF(cut, bounds_.top()), bounds_.bottomRight());
            }
            reached = std::max(reached, rect.right());
        }
        for (QRectF& piece : pieces) fitHeight(piece);
        return pieces;
    }

    void paint(QPainter& painter, const QRectF& area) const {
        painter.setRenderHint(QPainter::Antialiasing);
        painter.fillRect(area, Theme::light().canvas);
        for (const Frame& frame : frames_)
            if (frame.box.intersects(area)) paintFrame(painter, Theme::light(), frame);
        for (const auto& [wire, state] : wires_)
            if (wire.bounds().intersects(area)) paintWire(painter, Theme::light(), wire, state, Detail::Full);
        for (const NodeFigure& node : nodes_)
            if (node.bounds().intersects(area)) paintNode(painter, Theme::light(), node, {});
    }

private:
    void fitHeight(QRectF& piece) const {
        QRectF content;
        for (const Frame& frame : frames_) content |= frame.box & piece;
        for (const NodeFigure& node : nodes_) content |= node.bounds() & piece;
        for (const auto& [wire, state] : wires_) content |= wire.bounds() & piece;
        piece.setTop(content.top() - drawingMargin);
        piece.setBottom(content.bottom() + drawingMargin);
    }

    std::vector<Frame> frames_;
    std::vector<NodeFigure> nodes_;
    std::vector<std::pair<WireFigure, WireState>> wires_;
    QRectF bounds_;
};

std::string svgOf(const Drawing& drawing) {
    QByteArray bytes;
    QBuffer buffer(&bytes);
    QSvgGenerator svg;
    svg.setOutputDevice(&buffer);
    // Qt takes a font's size in pixels to points at this resolution, and writes that as its size.
    svg.setResolution(72);
    svg.setViewBox(drawing.bounds());
    svg.setSize(drawing.bounds().size().boundedTo({1e9, 1e9}).toSize());
    svg.setTitle("Tensor graph");
    svg.setDescription("Drawn by Shapewire");
    QPainter painter(&svg);
    drawing.paint(painter, drawing.bounds());
    painter.end();
    // Qt names one font, and a viewer that lacks it would pick a serif.
    return bytes.replace(R"(font-family="Inter")", R"(font-family="Inter, sans-serif")").toStdString();
}

std::string pngOf(const Drawing& drawing, const std::filesystem::path& path) {
    constexpr double leastLineWidth = 3000;
    constexpr double lineGap = 12;
    constexpr double mostPixels = 48e6;
    constexpr double longestSide = 32000;
    constexpr double leastLegibleScale = 0.5;
    const auto sizeOf = [](const std::vector<QRectF>& lines) {
        QSizeF size(0, -lineGap);
        for (const QRectF& line : lines)
            size = {std::max(size.width(), line.width()), size.height() + line.height() + lineGap};
        return size;
    };
    const auto scaleFor = [](QSizeF size) {
        return std::min({2.0, std::sqrt(mostPixels / (size.width() * size.height())),
                         longestSide / std::max(size.width(), size.height())});
    };
    std::vector<QRectF> lines = drawing.lines(leastLineWidth);
    // Longer lines give a page a better shape, but take more room where the layout drifts.
    std::vector<QRectF> longer =
        drawing.lines(std::max(leastLineWidth, std::sqrt(1.5 * sizeOf(lines).width() * sizeOf(lines).height())));
    if (scaleFor(sizeOf(longer)) >= std::min(1.0, scaleFor(sizeOf(lines)))) lines = std::move(longer);
    const QSizeF size = sizeOf(lines);
    const double scale = scaleFor(size);
    if (!std::isgreaterequal(scale, leastLegibleScale))
        throw fileError(path, "cannot show so large a graph legibly. Write it as .svg or .dot instead.");
    QImage image((size * scale).toSize(), QImage::Format_RGB32);
    if (image.isNull()) throw fileError(path, "cannot be drawn: there is not enough memory");
    image.fill(Theme::light().panel);
    QPainter painter(&image);
    for (double top = 0; const QRectF& line : lines) {
        painter.setTransform(QTransform::fromScale(scale, scale).translate(-line.left(), top - line.top()));
        painter.setClipRect(line);
        drawing.paint(painter, line);
        top += line.height() + lineGap;
    }
    painter.end();
    return encodePng(image);
}

}  // namespace

bool isDrawingPath(const std::filesystem::path& path) {
    const std::string extension = extensionOf(path);
    return extension == ".dot" || extension == ".svg" || extension == ".png";
}

std::string encodeDrawing(const Graph& graph, const std::filesystem::path& path) {
    const std::string extension = extensionOf(path);
    if (extension == ".dot") return formatDot(graph);
    return extension == ".svg" ? svgOf(Drawing(graph)) : pngOf(Drawing(graph), path);
}

void writeDrawing(const Graph& graph, const std::filesystem::path& path) {
    writeFile(path, encodeDrawing(graph, path));
}

}  // namespace sw
