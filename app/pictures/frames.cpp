#include "app/pictures/frames.h"

#include <QFontMetricsF>
#include <QPainter>
#include <algorithm>
#include <cmath>

#include "app/pictures/qt_text.h"

namespace sw {
namespace {

constexpr double framePadding = 10;
constexpr int noteFontPixels = 13;

Fields editorFieldsOf(const Graph& graph) {
    const Value& editor = graph.extras()["editor"];
    return editor.isFields() ? editor.fields() : Fields();
}

Value::List frameEntriesOf(const Graph& graph) {
    const Fields editor = editorFieldsOf(graph);
    return editor["frames"].isList() ? editor["frames"].list() : Value::List();
}

Patch setFrameEntries(const Graph& graph, const Value::List& entries) {
    Fields editor = editorFieldsOf(graph);
    editor.set("frames", entries);
    if (entries.empty()) editor.erase("frames");
    Fields extras = graph.extras();
    extras.set("editor", editor);
    if (editor.empty()) extras.erase("editor");
    return extras == graph.extras() ? Patch() : Patch{{Patch::SetExtras{std::move(extras)}}};
}

/// Without the characters that have no glyph, and that XML cannot hold.
QString drawableText(QString text) {
    for (QChar& letter : text)
        if (letter != '\n' && (letter.category() == QChar::Other_Control || letter.isNonCharacter()))
            letter = QChar::ReplacementCharacter;
    return text;
}

}  // namespace

std::vector<Frame> framesOf(const Graph& graph) {
    std::vector<Frame> frames;
    const Value::List entries = frameEntriesOf(graph);
    for (int index = 0; index < std::ssize(entries); ++index) {
        if (!entries[index].isFields()) continue;
        const Fields& entry = entries[index].fields();
        const bool isNote = entry["note"].isText();
        const Value& text = entry[isNote ? "note" : "title"];
        if (!text.isText() || !entry["box"].isList()) continue;
        const Value::List& box = entry["box"].list();
        if (box.size() != 4 || !std::ranges::all_of(box, &Value::isNumber)) continue;
        const QSizeF size = QSizeF(box[2].real(), box[3].real()).expandedTo(Frame::leastSize);
        frames.push_back({toQString(text.text()),
                          {QPointF(box[0].real(), box[1].real()), size},
                          isNote,
                          index,
                          entry["group"].isText() ? entry["group"].text() : ""});
    }
    return frames;
}

Patch putFrames(const Graph& graph, const std::vector<Frame>& frames) {
    Value::List entries = frameEntriesOf(graph);
    for (const Frame& frame : frames) {
        const bool isNew = frame.index < 0 || frame.index >= std::ssize(entries);
        Value& entry = isNew ? entries.emplace_back() : entries[frame.index];
        Fields fields = entry.isFields() ? entry.fields() : Fields();
        fields.set(frame.isNote ? "note" : "title", frame.text.toStdString());
        fields.set("box", std::vector{std::round(frame.box.x()), std::round(frame.box.y()),
                                      std::round(frame.box.width()), std::round(frame.box.height())});
        if (!frame.group.empty()) fields.set("group", frame.group);
        entry = std::move(fields);
    }
    return setFrameEntries(graph, entries);
}

Patch removeFrames(const Graph& graph, std::vector<Frame> frames) {
    if (frames.empty()) return {};
    Value::List entries = frameEntriesOf(graph);
    std::ranges::sort(frames, std::greater(), &Frame::index);
    for (const Frame& frame : frames) entries.erase(entries.begin() + frame.index);
    return setFrameEntries(graph, entries);
}

double heightOfText(const Frame& note) {
    const QRectF room(0, 0, note.box.width() - 2 * framePadding, 0);
    const QFontMetricsF metrics(drawingFont(noteFontPixels));
    return metrics.boundingRect(room, Qt::TextWordWrap, drawableText(note.text)).height() + 2 * framePadding;
}

void paintFrame(QPainter& painter, const Theme& theme, const Frame& frame, bool selected) {
    const QColor tint = frame.isNote ? theme.warning : theme.wire;
    QColor wash = tint;
    wash.setAlpha(34);
    painter.setPen(selected ? QPen(theme.accent, 2) : QPen(blend(theme.canvas, tint, 0.6F), 1));
    painter.setBrush(frame.isNote ? blend(theme.card, tint, 0.16F) : wash);
    painter.drawRoundedRect(frame.box, 8, 8);
    if (selected) {
        const QRectF grip = frame.grip().adjusted(2, 2, -4, -4);
        painter.drawLine(grip.bottomLeft(), grip.topRight());
    }
    painter.setPen(theme.text);
    painter.setFont(frame.isNote ? drawingFont(noteFontPixels) : drawingFont(15, QFont::DemiBold));
    const QRectF room = frame.handle().adjusted(framePadding, 0, -framePadding, 0);
    const QString text = drawableText(frame.text);
    if (frame.isNote)
        painter.drawText(room.adjusted(0, framePadding, 0, 0), Qt::TextWordWrap, text);
    else
        painter.drawText(room, Qt::AlignVCenter,
                         QFontMetricsF(painter.font()).elidedText(text.simplified(), Qt::ElideRight, room.width()));
}

}  // namespace sw
