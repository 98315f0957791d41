#include "app/pictures/graph_picture.h"

#include <QBuffer>
#include <QPainter>
#include <QSvgGenerator>
#include <cmath>

#include <algorithm>
#include "app/pictures/arrange_nodes.h"
#include "app/pictures/frames.h"
#include "app/pictures/scene.h"
#include "app/pictures/tensor_picture.h"
#include "app/pictures/wire_painter.h"
#include "core/infer/inference.h"
#include "core/io/files.h"
#include "core/outline/drawn_view.h"

namespace sw {
namespace {

constexpr double drawingMargin = 16;

class Drawing {
public:
    Drawing(const Graph& graph, std::optional<int> depth) {
        DrawnModel drawn(graph, depth);
        const Projection& shown = *drawn.projection;
        drawn.graph.apply(arrangeUnplaced(shown, Bodies::None));
        const Scene scene(shown, Bodies::None);
        for (const OpenGroup& open : scene.openGroups()) frames_.push_back(open.frame);
        if (drawn.keepsPositions) std::ranges::copy(scene.frames(), std::back_inserter(frames_));
        for (const Slot box : shown.boxes()) {
            bounds_ |= nodes_.emplace_back(scene.figure(box)).bounds();
            for (int port = 0; port < std::ssize(shown.inputsOf(box)); ++port) {
                const std::optional<WireFigure> wire = scene.wire(box, port);
                if (wire) wires_.emplace_back(*wire, scene.stateOfWire(box, port));
                if (wire && wire->detour) bounds_ |= wire->bounds();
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

std::string encodeDrawing(const Graph& graph, const std::filesystem::path& path, std::optional<int> depth) {
    const std::string extension = extensionOf(path);
    if (extension == ".dot") return formatDot(graph, depth);
    const Drawing drawing(graph, depth);
    return extension == ".svg" ? svgOf(drawing) : pngOf(drawing, path);
}

void writeDrawing(const Graph& graph, const std::filesystem::path& path, std::optional<int> depth) {
    writeFile(path, encodeDrawing(graph, path, depth));
}

}  // namespace sw
