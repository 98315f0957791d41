#include "app/editor/widgets/button_flow.h"

#include <QPushButton>

#include "app/editor/widgets/widgets.h"
#include "app/pictures/qt_text.h"

namespace sw::editor {

QPushButton* ButtonFlow::add(const QString& text, const char* role, const std::function<void()>& pressed) {
    QPushButton* button = makeButton(text, role);
    button->setParent(this);
    connect(button, &QPushButton::clicked, this, pressed);
    buttons_.emplace_back(button, text);
    return button;
}

int ButtonFlow::arrange(int width) {
    constexpr int lineHeight = 24;
    constexpr int padding = 24;
    QPoint at;
    for (const auto& [button, text] : buttons_) {
        const QString shown = fontMetrics().elidedText(text, Qt::ElideMiddle, width - padding);
        button->setText(plainLabel(shown));
        button->setToolTip(shown == text ? QString() : plainTip(text));
        const int wide = std::min(button->sizeHint().width(), width);
        if (at.x() + wide > width) at = {0, at.y() + lineHeight + 4};
        button->setGeometry(at.x(), at.y(), wide, lineHeight);
        at.rx() += wide + 10;
    }
    return at.y() + lineHeight;
}

}  // namespace sw::editor
