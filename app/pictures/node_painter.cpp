#include "app/pictures/node_painter.h"

#include <QFontMetricsF>
#include <QPainter>
#include <QPainterPath>

namespace sw {
namespace {

using State = NodeFigure::State;

constexpr double cardRadius = 7;

struct NodeFonts {
    QFont name = drawingFont(13, QFont::DemiBold);
    QFont largeName = drawingFont(17, QFont::DemiBold);
    QFont mediumName = drawingFont(15, QFont::DemiBold);
    QFont distantLabel = drawingFont(22, QFont::DemiBold);
    QFont large = drawingFont(14);
    QFont medium = drawingFont(12);
    QFont largeTag = drawingFont(13, QFont::Medium);
    QFont small = drawingFont(11);
    QFont smaller = drawingFont(10);
    QFont smallest = drawingFont(9);
    QFont tag = drawingFont(10, QFont::Medium);
};

const NodeFonts& nodeFonts() {
    // Exports are drawn on a worker, and a font caches what it finds.
    thread_local const NodeFonts fonts;
    return fonts;
}

/// Without the characters that have no glyph, and that XML cannot hold.
QString printable(QString text) {
    for (QChar& letter : text)
        if (letter.category() == QChar::Other_Control || letter.isNonCharacter()) letter = QChar::ReplacementCharacter;
    return text;
}

void writeLine(QPainter& painter, const QRectF& rect, const QString& text, const QFont& font, const QColor& colour,
               Qt::Alignment alignment = Qt::AlignLeft, Qt::TextElideMode elision = Qt::ElideRight) {
    painter.setFont(font);
    painter.setPen(colour);
    painter.drawText(rect, static_cast<int>(alignment | Qt::AlignVCenter) | Qt::TextSingleLine,
                     QFontMetricsF(font).elidedText(printable(text), elision, rect.width()));
}

/// Wraps the text, and ends it with an ellipsis where the room ends.
void writeParagraph(QPainter& painter, const QRectF& rect, QString text, const QColor& colour) {
    constexpr int flags = static_cast<int>(Qt::AlignCenter) | Qt::TextWordWrap;
    const QFontMetricsF metrics(nodeFonts().small);
    text = printable(text.left(200).simplified());
    while (text.size() > 8 && metrics.boundingRect(rect, flags, text).height() > rect.height())
        text = text.chopped(6).trimmed() + "…";
    painter.setFont(nodeFonts().small);
    painter.setPen(colour);
    painter.drawText(rect, flags, text);
}

bool isFailing(const NodeFigure& figure, const NodeStyle& style) {
    return figure.state == State::Error ||
           (figure.state != State::Blocked && style.thumbnail && style.thumbnail->failed);
}

QColor tintOf(const Theme& theme, const NodeFigure& figure) {
    const bool runs = figure.state != State::Blocked && figure.state != State::Opaque;
    return figure.family && runs ? theme.colourOf(*figure.family) : theme.wire;
}

/// As single lines, since an SVG file takes neither a pattern nor a clip from Qt.
void paintHatching(QPainter& painter, const QRectF& rect, const QColor& colour) {
    constexpr int step = 9;
    painter.setPen(QPen(colour, 2, Qt::SolidLine, Qt::FlatCap));
    for (int along = step; along < rect.width() + rect.height(); along += step) {
        const double across = std::min<double>(along, rect.width());
        const double down = std::min<double>(along, rect.height());
        painter.drawLine(rect.topLeft() + QPointF(across, along - across),
                         rect.topLeft() + QPointF(along - down, down));
    }
}

void paintCard(QPainter& painter, const Theme& theme, const NodeFigure& figure, const NodeStyle& style) {
    const QRectF box = figure.box();
    const QColor tint = style.marks.gauge ? theme.wire : tintOf(theme, figure);
    const bool isHollow = figure.state == State::Blocked || figure.look == NodeFigure::Look::Stub;
    painter.setPen(QPen(blend(theme.border, tint, 0.45F), 1));
    painter.setBrush(blend(theme.card, tint, 0.12F));
    for (int sheet = figure.isStack ? 2 : 0; sheet > 0; --sheet)
        painter.drawRoundedRect(box.translated(5 * sheet, -5 * sheet), cardRadius, cardRadius);
    painter.setPen(Qt::NoPen);
    painter.setBrush(isHollow ? theme.canvas : theme.card);
    painter.drawRoundedRect(box, cardRadius, cardRadius);

    const QRectF header(box.topLeft(), QSizeF(box.width(), NodeFigure::headerHeight));
    QPainterPath band;
    band.setFillRule(Qt::WindingFill);
    band.addRoundedRect(header, cardRadius, cardRadius);
    band.addRect(header.adjusted(0, cardRadius, 0, 0));
    const Gauge* gauge = style.marks.gauge;
    const float strength = (theme.isDark ? 0.3F : 0.2F) + (figure.look == NodeFigure::Look::Group ? 0.14F : 0);
    if (figure.look != NodeFigure::Look::Stub)
        painter.fillPath(band, !gauge                   ? blend(theme.card, tint, strength)
                               : gauge->label.isEmpty() ? theme.field
                                                        : gaugeColour(theme, gauge->level));
    if (figure.state == State::Opaque)
        paintHatching(painter, header.adjusted(2, 2, -2, 0), blend(theme.card, tint, theme.isDark ? 0.5F : 0.4F));

    painter.setBrush(Qt::NoBrush);
    if (isFailing(figure, style))
        painter.setPen(QPen(theme.error, 2));
    else if (figure.state == State::Warning)
        painter.setPen(QPen(theme.warning, 1));
    else
        painter.setPen(QPen(blend(theme.border, tint, 0.45F), figure.look == NodeFigure::Look::Group ? 2 : 1,
                            isHollow ? Qt::DashLine : Qt::SolidLine));
    painter.drawRoundedRect(box, cardRadius, cardRadius);
    if (style.selected) {
        painter.setPen(QPen(theme.accent, style.detail == Detail::Full ? 2 : 4));
        painter.drawRoundedRect(box.adjusted(-3, -3, 3, 3), cardRadius + 3, cardRadius + 3);
    }
}

/// Smaller letters, before any are left out.
const QFont& fittingFont(const QString& text, double width, std::initializer_list<const QFont*> choices) {
    const auto fits = [&](const QFont* font) { return QFontMetricsF(*font).horizontalAdvance(text) <= width; };
    return **std::find_if(choices.begin(), choices.end() - 1, fits);
}

void paintHeader(QPainter& painter, const Theme& theme, const NodeFigure& figure, const NodeStyle& style) {
    const bool failing = isFailing(figure, style);
    const bool alert = failing || figure.state == State::Warning || figure.state == State::Opaque;
    const QRectF line(figure.corner + QPointF(9, 4), QSizeF(NodeFigure::width - 16, 17));
    const QRectF nameLine = line.adjusted(0, 0, alert ? -16 : 0, 0);
    const QColor ink = figure.state == State::Blocked ? theme.mutedText : theme.text;
    // Imported names tend to differ only at their ends.
    const NodeFonts& fonts = nodeFonts();
    if (style.detail == Detail::Full) {
        const bool large = style.hasLargeText;
        writeLine(painter, nameLine.adjusted(0, -2, 0, 2), figure.name,
                  large ? fittingFont(figure.name, nameLine.width(), {&fonts.largeName, &fonts.mediumName, &fonts.name})
                        : fonts.name,
                  ink, Qt::AlignLeft, Qt::ElideMiddle);
        writeLine(painter, line.translated(0, 17), figure.caption,
                  large ? fittingFont(figure.caption, line.width(), {&fonts.large, &fonts.medium, &fonts.small})
                        : fittingFont(figure.caption, line.width(), {&fonts.small, &fonts.smaller, &fonts.smallest}),
                  blend(theme.mutedText, ink, style.marks.gauge ? 1.0F : 0.4F));
    } else {
        // The name stands above it by now.
        writeLine(painter, nameLine.adjusted(-2, -2, 4, 17), figure.caption.section(" · ", 0, 0), fonts.distantLabel,
                  ink);
    }
    if (alert) paintAlert(painter, theme, {line.right() - 14, line.top() + 1, 16, 16}, failing);
}

void paintThumbnail(QPainter& painter, const QRectF& body, const QImage& image, const LitCells* lit) {
    QRectF target({}, QSizeF(image.size()).scaled(body.size(), Qt::KeepAspectRatio));
    // A single row or column would be a hairline.
    target.setSize(target.size().expandedTo({12, 12}));
    target.moveCenter(body.center());
    // A small tensor's cells should stay sharp.
    painter.setRenderHint(QPainter::SmoothPixmapTransform, image.width() * 2 > target.width());
    if (lit && lit->label.isEmpty()) {
        QImage whole(1, 1, QImage::Format_ARGB32);
        whole.fill(veilColour);
        painter.drawImage(target, veiled(image, {whole}));
        return;
    }
    painter.drawImage(target, lit ? veiled(image, *lit) : image);
    if (lit) paintLitOutline(painter, target, *lit);
}

/// Labels that hang under the node, so that they hide none of its cells.
void paintMarkLabels(QPainter& painter, const Theme& theme, const NodeFigure& figure, const NodeStyle& style) {
    const QFont& font = style.detail == Detail::Full ? nodeFonts().name : nodeFonts().distantLabel;
    const QFontMetricsF metrics(font);
    QPointF top(figure.box().center().x(), figure.box().bottom() - 5);
    const auto hang = [&](const QString& text, const QColor& rim) {
        if (text.isEmpty()) return;
        const double width = metrics.horizontalAdvance(text) + 16;
        const QRectF label(top.x() - width / 2, top.y(), width, metrics.height() + 2);
        painter.setPen(QPen(rim, 1.5));
        painter.setBrush(theme.card);
        painter.drawRoundedRect(label, label.height() / 2, label.height() / 2);
        writeLine(painter, label, text, font, theme.text, Qt::AlignHCenter);
        top.ry() -= label.height() + 2;
    };
    if (style.marks.gauge) hang(style.marks.gauge->label, theme.wire);
    if (style.marks.lit) hang(style.marks.lit->label, litColour);
}

void paintBody(QPainter& painter, const Theme& theme, const NodeFigure& figure, const NodeStyle& style) {
    const QRectF body = figure.body();
    if (body.isEmpty()) return;
    const bool failing = isFailing(figure, style);
    painter.setPen(Qt::NoPen);
    painter.setBrush(failing ? blend(theme.card, theme.error, 0.1F) : theme.canvas);
    painter.drawRoundedRect(body, 3, 3);

    QString words;
    if (figure.state == State::Error)
        words = figure.complaint;
    else if (figure.state == State::Opaque)
        words = "kept as it was imported, but cannot run";
    else if (figure.state == State::Blocked && !(style.thumbnail && style.thumbnail->madeWithoutFacts))
        words = "blocked by a problem earlier in the graph";
    else if (style.thumbnail && !style.thumbnail->image.isNull())
        paintThumbnail(painter, body, style.thumbnail->image, style.marks.lit);
    else if (style.thumbnail)
        words = style.thumbnail->text;
    if (words.isEmpty() || style.detail != Detail::Full) return;
    writeParagraph(painter, body.adjusted(4, 1, -4, -1), words, failing ? theme.error : theme.mutedText);
}

void paintPort(QPainter& painter, QPointF centre, const QColor& ring, const QColor& fill) {
    painter.setPen(QPen(ring, 1.5));
    painter.setBrush(fill);
    painter.drawEllipse(centre, 4, 4);
}

void paintFoldedRow(QPainter& painter, const Theme& theme, const NodeFigure& figure, int port, const NodeStyle& style) {
    const NodeFigure::Input& input = figure.inputs[port];
    const bool faulty = input.faulty || input.folded->faulty;
    const bool selected = style.selection && style.selection->contains(input.folded->slot);
    const QRectF row = figure.rowAt(port);
    painter.setPen(selected ? QPen(theme.accent, 1.5) : faulty ? QPen(theme.error, 1, Qt::DashLine) : Qt::NoPen);
    painter.setBrush(blend(theme.card, selected ? theme.accent : theme.wire, 0.14F));
    const auto [lit, gauge] = port < std::ssize(style.foldedMarks) ? style.foldedMarks[port] : NodeMarks();
    QString summary = input.folded->summary;
    if (gauge && !gauge->label.isEmpty()) {
        painter.setBrush(gaugeColour(theme, gauge->level));
        summary = gauge->label;
    }
    if (lit && !lit->label.isEmpty()) {
        if (!selected) painter.setPen(QPen(QColor(litColour), 1.5));
        summary = lit->label;
    }
    painter.drawRoundedRect(row, 3, 3);
    const QRectF text = row.adjusted(3, 0, -3, 0);
    const QString& name = input.quantizedAs.isEmpty() ? input.name : input.quantizedAs;
    const double nameWidth = std::min(QFontMetricsF(nodeFonts().small).horizontalAdvance(name) + 1, text.width() / 2);
    writeLine(painter, {text.topLeft(), QSizeF(nameWidth, text.height())}, name, nodeFonts().small, theme.mutedText);
    writeLine(painter, text.adjusted(nameWidth + 3, 0, 0, 0), summary, nodeFonts().tag,
              faulty ? theme.error : theme.text, Qt::AlignRight);
}

/// On the wire, just before its port.
void paintQuantization(QPainter& painter, const Theme& theme, QPointF port, const QString& type) {
    const QRectF badge(port + QPointF(-35, -7), QSizeF(29, 14));
    painter.setPen(Qt::NoPen);
    painter.setBrush(blend(theme.card, theme.warning, 0.3F));
    painter.drawRoundedRect(badge, 4, 4);
    writeLine(painter, badge, type, nodeFonts().smaller, theme.text, Qt::AlignHCenter);
}

/// On the lower edge of the box.
void paintAmount(QPainter& painter, const Theme& theme, const NodeFigure& figure, const NodeStyle& style) {
    if (figure.amount.isEmpty() || figure.state == State::Error) return;
    const QString text = figure.training.isEmpty() ? figure.amount : figure.amount + " " + figure.training;
    const QFont& font = style.hasLargeText && figure.training.isEmpty() ? nodeFonts().largeTag : nodeFonts().tag;
    const QSizeF size = QFontMetricsF(font).size(Qt::TextSingleLine, text) + QSizeF(12, 2);
    const QRectF chip(figure.box().bottomLeft() + QPointF(8, -size.height() + 5), size);
    const bool isTrained = figure.training == "trained";
    painter.setPen(QPen(blend(theme.border, tintOf(theme, figure), isTrained ? 1 : 0.45F), 1,
                        figure.training == "seeded" ? Qt::DashLine : Qt::SolidLine));
    painter.setBrush(isTrained ? blend(theme.card, tintOf(theme, figure), 0.3F) : theme.card);
    painter.drawRoundedRect(chip, size.height() / 2, size.height() / 2);
    writeLine(painter, chip, text, font, figure.training == "seeded" ? theme.mutedText : theme.text, Qt::AlignHCenter);
}

/// Each letter stands above its size.
void paintRoles(QPainter& painter, const Theme& theme, const NodeFigure::Output& output, const QRectF& tag,
                const QFont& font) {
    const QStringList sizes = output.shape.split(u'×');
    const QFontMetricsF metrics(font);
    const double whole = metrics.horizontalAdvance(output.shape);
    if (sizes.size() != output.roles.size() || whole > tag.width() - 2) return;
    double left = tag.center().x() - whole / 2;
    for (qsizetype axis = 0; axis < sizes.size(); ++axis) {
        const double width = metrics.horizontalAdvance(sizes[axis]);
        writeLine(painter, {left + width / 2 - 8, tag.top() - 12, 16, 12}, output.roles.sliced(axis, 1),
                  nodeFonts().smaller, theme.mutedText, Qt::AlignHCenter);
        left += width + metrics.horizontalAdvance(u'×');
    }
}

void paintGroupPorts(QPainter& painter, const Theme& theme, const NodeFigure& figure, const NodeStyle& style) {
    const NodeFonts& fonts = nodeFonts();
    for (int port = 0; port < std::ssize(figure.inputs); ++port)
        paintPort(painter, figure.inputAt(port), theme.wire, theme.wire);
    for (int port = 0; port < std::ssize(figure.outputs); ++port) {
        const QRectF row = figure.rowAt(port).adjusted(2, -1, -2, 1);
        const auto& [type, shape, isTrial, roles] = figure.outputs[port];
        writeLine(painter, row, shape,
                  fittingFont(shape, row.width(),
                              {style.hasLargeText ? &fonts.large : &fonts.medium, &fonts.medium, &fonts.small}),
                  isTrial ? theme.mutedText : theme.text, Qt::AlignRight);
        paintPort(painter, figure.outputAt(port), tintOf(theme, figure), tintOf(theme, figure));
    }
}

void paintPorts(QPainter& painter, const Theme& theme, const NodeFigure& figure, const NodeStyle& style) {
    const double half = NodeFigure::rowHeight / 2;
    const double nameWidth = NodeFigure::width / 2 - 4;
    for (int port = 0; port < std::ssize(figure.inputs); ++port) {
        const NodeFigure::Input& input = figure.inputs[port];
        const QPointF at = figure.inputAt(port);
        const QColor ring = input.faulty ? theme.error : theme.wire;
        if (input.folded) {
            const QRectF mark(at - QPointF(2.5, 2.5), QSizeF(5, 5));
            painter.fillRect(mark, ring);
            if (input.folded->shared) painter.fillRect(mark.translated(-6.5, 0), ring);
            paintFoldedRow(painter, theme, figure, port, style);
            continue;
        }
        if (!input.quantizedAs.isEmpty()) paintQuantization(painter, theme, at, input.quantizedAs);
        paintPort(painter, at, ring, input.wired ? ring : theme.card);
        const QColor ink = input.faulty ? theme.error : input.spare ? theme.wire : theme.mutedText;
        const double room = port < std::ssize(figure.outputs) ? nameWidth : NodeFigure::width - 18;
        writeLine(painter, {at.x() + 9, at.y() - half, room, 2 * half}, input.name, nodeFonts().small, ink);
    }
    for (int port = 0; port < std::ssize(figure.outputs); ++port) {
        const NodeFigure::Output& output = figure.outputs[port];
        const QPointF at = figure.outputAt(port);
        if (port >= std::ssize(figure.inputs) || !figure.inputs[port].folded)
            writeLine(painter, {at.x() - 9 - nameWidth, at.y() - half, nameWidth, 2 * half}, output.type,
                      nodeFonts().small, theme.mutedText, Qt::AlignRight);
        paintTag(painter, theme, figure, port, style.hasLargeText);
        paintPort(painter, at, tintOf(theme, figure), tintOf(theme, figure));
    }
}

void paintBlock(QPainter& painter, const Theme& theme, const NodeFigure& figure, const NodeStyle& style) {
    // However far away, a node keeps a few pixels.
    QRectF box = figure.box();
    const double least = 2 / painter.transform().m11();
    box.setSize(box.size().expandedTo({least, least}));
    QColor colour = blend(theme.canvas, tintOf(theme, figure), 0.7F);
    if (const Gauge* gauge = style.marks.gauge)
        colour = gauge->label.isEmpty() ? theme.border : gaugeColour(theme, gauge->level);
    else if (style.marks.lit)
        colour = style.marks.lit->label.isEmpty() ? theme.border : litColour;
    painter.fillRect(box, style.selected ? theme.accent : colour);
    if (!isFailing(figure, style)) return;
    const double radius = 4 * least;
    paintAlert(painter, theme, {box.center() - QPointF(radius, radius), QSizeF(2 * radius, 2 * radius)}, true);
}

}  // namespace

std::optional<NodeFigure> withTrialShape(const NodeFigure& figure, const Thumbnail& thumbnail) {
    if (thumbnail.shape.isEmpty()) return std::nullopt;
    const double width = figure.look == NodeFigure::Look::Group ? figure.rowAt(0).width() - 4 : NodeFigure::widestTag;
    const bool isUnknown = figure.state == State::Blocked && thumbnail.madeWithoutFacts;
    const bool isCutOff =
        !figure.outputs.empty() && QFontMetricsF(nodeFonts().small).horizontalAdvance(figure.outputs[0].shape) > width;
    if (!isUnknown && !isCutOff) return std::nullopt;
    NodeFigure trial = figure;
    if (isUnknown) trial.state = State::Sound;
    if (!trial.outputs.empty()) trial.outputs[0] = {trial.outputs[0].type, thumbnail.shape, true};
    return trial;
}

Detail detailAt(double zoom) {
    return zoom >= 0.5 ? Detail::Full : zoom >= 0.18 ? Detail::Pictures : Detail::Boxes;
}

void paintNode(QPainter& painter, const Theme& theme, const NodeFigure& figure, const NodeStyle& style) {
    if (style.detail == Detail::Boxes) {
        paintBlock(painter, theme, figure, style);
        return;
    }
    paintCard(painter, theme, figure, style);
    paintHeader(painter, theme, figure, style);
    paintBody(painter, theme, figure, style);
    if (style.detail == Detail::Full)
        (figure.look == NodeFigure::Look::Group ? paintGroupPorts : paintPorts)(painter, theme, figure, style);
    if (style.detail == Detail::Full) paintAmount(painter, theme, figure, style);
    if (style.marks.gauge || style.marks.lit) paintMarkLabels(painter, theme, figure, style);
}

QImage veiled(QImage picture, const LitCells& lit) {
    if (lit.veil.isNull()) return picture;
    QPainter painter(&picture);
    painter.setCompositionMode(QPainter::CompositionMode_SourceAtop);
    painter.drawImage(picture.rect(), lit.veil);
    painter.end();
    return picture;
}

void paintLitOutline(QPainter& painter, const QRectF& picture, const LitCells& lit) {
    QPen pen(QColor(litColour), 2, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin);
    pen.setCosmetic(true);
    painter.save();
    painter.setPen(pen);
    painter.setBrush(Qt::NoBrush);
    if (lit.veil.isNull()) {
        painter.drawRect(picture);
    } else {
        painter.translate(picture.topLeft());
        painter.scale(picture.width() / lit.veil.width(), picture.height() / lit.veil.height());
        painter.drawLines(lit.outline);
    }
    painter.restore();
}

QColor gaugeColour(const Theme& theme, double level) {
    // Both ends keep a header's text legible.
    return theme.isDark ? blend(0x33384a, 0xbd2a8c, static_cast<float>(level))
                        : blend(0xeceaf6, 0xf065bd, static_cast<float>(level));
}

void paintTag(QPainter& painter, const Theme& theme, const NodeFigure& figure, int port, bool large) {
    QRectF tag = figure.tagAt(port);
    if (tag.isEmpty()) return;
    // It grows into the room that its wire has for bending.
    if (large) tag.adjust(0, -1, std::min(0.22 * tag.width(), 24.0), 1);
    const NodeFonts& fonts = nodeFonts();
    painter.setPen(QPen(theme.border, 1));
    painter.setBrush(theme.card);
    painter.drawRoundedRect(tag, 8, 8);
    const NodeFigure::Output& output = figure.outputs[port];
    const QFont& font = large ? fittingFont(output.shape, tag.width() - 4, {&fonts.largeTag, &fonts.tag}) : fonts.tag;
    writeLine(painter, tag.adjusted(1, 0, -1, 0), output.shape, font, output.isTrial ? theme.mutedText : theme.text,
              Qt::AlignHCenter);
    if (port == 0 && !output.roles.isEmpty()) paintRoles(painter, theme, output, tag, font);
}

void paintAlert(QPainter& painter, const Theme& theme, const QRectF& rect, bool isError) {
    const auto at = [&](double x, double y) { return rect.topLeft() + QPointF(x * rect.width(), y * rect.height()); };
    painter.setPen(Qt::NoPen);
    painter.setBrush(isError ? theme.error : theme.warning);
    if (isError)
        painter.drawEllipse(rect);
    else
        painter.drawPolygon(QPolygonF({at(0.5, 0), at(1.04, 0.95), at(-0.04, 0.95)}));
    painter.setPen(QPen(theme.panel, rect.width() / 8, Qt::SolidLine, Qt::RoundCap));
    painter.drawLine(at(0.5, isError ? 0.26 : 0.36), at(0.5, 0.55));
    painter.drawPoint(at(0.5, 0.76));
}

}  // namespace sw
