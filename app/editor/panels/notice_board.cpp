#include "app/editor/panels/notice_board.h"

#include <QApplication>
#include <QEvent>
#include <QGridLayout>
#include <QLabel>
#include <QProgressBar>
#include <QPushButton>

#include <QHBoxLayout>
#include "app/editor/widgets/widgets.h"

namespace sw::editor {

NoticeBoard::NoticeBoard() {
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
}

void NoticeBoard::add(QWidget* line) {
    layout()->addWidget(line);
}

Notice::Notice(const QString& name, const QString& buttonText, const std::function<void()>& pressed)
    : text_(makeParagraph({})), button_(makeButton(buttonText, "link")), bar_(new QProgressBar) {
    setObjectName(name);
    setProperty("role", "card");
    bar_->setRange(0, 0);
    connect(button_, &QPushButton::clicked, this, pressed);
    bar_->setFixedWidth(120);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(10, 3, 10, 3);
    row->setSpacing(12);
    row->addWidget(text_, 1);
    row->addWidget(bar_);
    row->addWidget(button_);
    patience_.setSingleShot(true);
    connect(&patience_, &QTimer::timeout, this, &QWidget::show);
    hide();
}

void Notice::say(const QString& text) {
    text_->setText(text);
    bar_->hide();
    setHidden(text.isEmpty());
}

void Notice::sayBusy(const QString& activity) {
    text_->setText(activity);
    if (activity.isEmpty()) {
        patience_.stop();
        hide();
    } else if (isHidden() && !patience_.isActive()) {
        patience_.start(400);
    }
}

}  // namespace sw::editor
