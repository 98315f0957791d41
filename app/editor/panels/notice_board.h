#pragma once

#include <QFrame>
#include <QTimer>
#include <functional>

class QLabel;
class QProgressBar;
class QPushButton;

namespace sw::editor {

/// A column of cards in the top right corner of the canvas.
class NoticeBoard : public QWidget {
public:
    explicit NoticeBoard(QWidget& canvas);

    void add(QWidget* card);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void place();
};

/// The text with its longest words shortened, since a card cannot wrap within one.
QString fittedToCard(const QString& text);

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
