#pragma once

#include <QWidget>
#include <functional>

class QPushButton;

namespace sw::editor {

/// Buttons in lines that wrap like words.
class ButtonFlow : public QWidget {
public:
    /// The text is shown as written, and shortened if it is wider than a line.
    QPushButton* add(const QString& text, const char* role, const std::function<void()>& pressed);
    /// Places the buttons for this width, and returns the height that they take.
    int arrange(int width);

private:
    std::vector<std::pair<QPushButton*, QString>> buttons_;
};

}  // namespace sw::editor
