#pragma once

#include <QFrame>
#include <QTimer>
#include <functional>

class QLabel;
class QProgressBar;
class QPushButton;

namespace sw::editor {

/// Lines under the canvas, so that they cover no node. It takes room only while one of them shows.
class NoticeBoard : public QWidget {
public:
    NoticeBoard();

    void add(QWidget* line);
};

/// A sentence with one button.
class Notice : public QFrame {
public:
    Notice(const QString& name, const QString& buttonText, const std::function<void()>& pressed);

    /// Empty text hides the notice.
    void say(const QString& text);
    /// Likewise, with a moving bar, and only once the work has taken long enough to notice.
    void sayBusy(const QString& activity);
    QPushButton& button() const { return *button_; }

private:
    QLabel* text_;
    QPushButton* button_;
    QProgressBar* bar_;
    QTimer patience_;
};

}  // namespace sw::editor
