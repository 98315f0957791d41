#pragma once

#include <QLineEdit>

#include "core/graph/value.h"

namespace sw::editor {

/// A line of text that is committed on Enter or on leaving it. While it shows a number, dragging sideways or the up
/// and down keys change that.
class ValueField : public QLineEdit {
    Q_OBJECT

public:
    struct Stepping {
        /// Whether only whole numbers make sense.
        bool whole = true;
        double minimum = -std::numeric_limits<double>::infinity();
    };

    ValueField();

    /// Does nothing unless it shows a number.
    void requestParam();
    /// What is shown, or else what the placeholder shows, if that is a number that can be stepped.
    std::optional<double> number() const;
    /// Leaves alone what is being typed.
    void showText(const QString& shown);
    void setStepping(Stepping stepping) { stepping_ = stepping; }

Q_SIGNALS:
    void committed(const QString& text);
    /// By Ctrl+click or Ctrl+P on a number.
    void paramRequested(const QString& number);
    void escaped();
    void dragStarted();
    void dragEnded();

protected:
    bool event(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    bool isTyping() const { return hasFocus() && selectedText() != text(); }
    void commitSteps(double from, int steps);
    void commitTyping();

    std::optional<Stepping> stepping_;
    QString shown_;
    /// While the button is down on a number.
    std::optional<double> pressedNumber_;
    double pressedX_ = 0;
    bool dragging_ = false;
};

}  // namespace sw::editor
