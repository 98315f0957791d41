#include "app/editor/widgets/value_field.h"

#include <QMouseEvent>
#include <cmath>

namespace sw::editor {

ValueField::ValueField() {
    setMaxLength(std::numeric_limits<int>::max());
    setMinimumWidth(28);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    // A click decides between typing and dragging only once it is over.
    setFocusPolicy(Qt::TabFocus);
    connect(this, &QLineEdit::editingFinished, this, &ValueField::commitTyping);
}

void ValueField::showText(const QString& shown) {
    shown_ = shown;
    if (isModified() || shown == text()) return;
    setText(shown);
    if (!hasFocus()) setCursorPosition(0);
}

std::optional<double> ValueField::number() const {
    bool isNumber = false;
    const double value = (text().isEmpty() ? placeholderText() : text()).toDouble(&isNumber);
    return stepping_ && isNumber && std::abs(value) < 1e15 ? std::optional(value) : std::nullopt;
}

void ValueField::commitSteps(double from, int steps) {
    // A real moves in hundredths, or in the second digit of a number much larger or smaller than 1.
    const double magnitude = from == 0 ? 0 : std::floor(std::log10(std::abs(from)));
    const double step = stepping_->whole ? 1 : std::pow(10, magnitude < -2 || magnitude > 0 ? magnitude - 1 : -2);
    const double value = std::max(stepping_->minimum, (std::round(from / step) + steps) * step);
    const QString stepped = stepping_->whole ? QString::number(std::llround(value)) : QString::number(value, 'g', 10);
    if (stepped == text()) return;
    setText(stepped);
    if (hasFocus()) selectAll();
    Q_EMIT committed(stepped);
}

void ValueField::commitTyping() {
    if (!isModified()) return;
    setModified(false);
    Q_EMIT committed(text());
    showText(shown_);
    if (hasFocus()) selectAll();
}

bool ValueField::event(QEvent* event) {
    if (event->type() == QEvent::ShortcutOverride && !isModified()) {
        // With no typing to take back, undo is the document's.
        const auto* key = static_cast<QKeyEvent*>(event);
        if (key->matches(QKeySequence::Undo) || key->matches(QKeySequence::Redo)) return false;
    }
    return QLineEdit::event(event);
}

void ValueField::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Escape) {
        setText(shown_);
        Q_EMIT escaped();
    } else if (event->key() == Qt::Key_P && event->modifiers() == Qt::ControlModifier)
        requestParam();
    else if ((event->key() == Qt::Key_Up || event->key() == Qt::Key_Down) && number())
        commitSteps(*number(), event->key() == Qt::Key_Up ? 1 : -1);
    else
        QLineEdit::keyPressEvent(event);
}

void ValueField::requestParam() {
    if (number()) Q_EMIT paramRequested(text().isEmpty() ? placeholderText() : text());
}

void ValueField::mousePressEvent(QMouseEvent* event) {
    if (event->modifiers() == Qt::ControlModifier && number()) {
        requestParam();
        return;
    }
    pressedNumber_ = !isTyping() && event->button() == Qt::LeftButton ? number() : std::nullopt;
    pressedX_ = event->globalPosition().x();
    if (pressedNumber_) return;
    setFocus(Qt::MouseFocusReason);
    QLineEdit::mousePressEvent(event);
}

void ValueField::mouseMoveEvent(QMouseEvent* event) {
    if (!pressedNumber_) {
        QLineEdit::mouseMoveEvent(event);
        setCursor(!isTyping() && number() ? Qt::SizeHorCursor : Qt::IBeamCursor);
        return;
    }
    const double distance = event->globalPosition().x() - pressedX_;
    if (!dragging_ && std::abs(distance) < 4) return;
    if (!std::exchange(dragging_, true)) Q_EMIT dragStarted();
    commitSteps(*pressedNumber_, static_cast<int>(distance / (stepping_->whole ? 10 : 2)));
}

void ValueField::mouseReleaseEvent(QMouseEvent* event) {
    if (!std::exchange(pressedNumber_, std::nullopt)) {
        QLineEdit::mouseReleaseEvent(event);
    } else if (std::exchange(dragging_, false)) {
        Q_EMIT dragEnded();
    } else if (hasFocus()) {
        setCursorPosition(cursorPositionAt(event->pos()));
    } else {
        setFocus(Qt::MouseFocusReason);
        selectAll();
    }
}

}  // namespace sw::editor
