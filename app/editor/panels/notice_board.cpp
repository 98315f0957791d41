#include "app/editor/panels/notice_board.h"

#include <QApplication>
#include <QEvent>
#include <QGridLayout>
#include <QLabel>
#include <QProgressBar>
#include <QPushButton>

#include "app/editor/panels/widgets.h"

namespace sw::editor {

NoticeBoard::NoticeBoard(QWidget& canvas) : QWidget(&canvas) {
    setAttribute(Qt::WA_NoMousePropagation);
    setCursor(Qt::ArrowCursor);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSizeConstraint(QLayout::SetNoConstraint);
    canvas.installEventFilter(this);
    installEventFilter(this);
}

void NoticeBoard::add(QWidget* card) {
    layout()->addWidget(card);
}

bool NoticeBoard::eventFilter(QObject* watched, QEvent* event) {
    if (event->type() == (watched == this ? QEvent::LayoutRequest : QEvent::Resize)) place();
    return false;
}

void NoticeBoard::place() {
    constexpr int cardWidth = 244;
    constexpr int margin = 10;
    const int tall = layout()->hasHeightForWidth() ? layout()->heightForWidth(cardWidth) : sizeHint().height();
    setGeometry(parentWidget()->width() - cardWidth - margin, margin, cardWidth, std::max(tall, 0));
}

QString fittedToCard(const QString& text) {
    constexpr int roomBesideButton = 166;
    const QFontMetrics metrics(QApplication::font());
    QStringList words = text.split(' ');
    for (QString& word : words) word = metrics.elidedText(word, Qt::ElideMiddle, roomBesideButton);
    return words.join(' ');
}

Notice::Notice(const QString& name, const QString& buttonText, const std::function<void()>& pressed)
    : text_(makeParagraph({})), button_(makeButton(buttonText, "link")), bar_(new QProgressBar) {
    setObjectName(name);
    setProperty("role", "card");
    bar_->setRange(0, 0);
    connect(button_, &QPushButton::clicked, this, pressed);
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins(10, 6, 10, 8);
    grid->setVerticalSpacing(3);
    grid->setColumnStretch(0, 1);
    grid->addWidget(text_, 0, 0);
    grid->addWidget(button_, 0, 1, Qt::AlignTop);
    grid->addWidget(bar_, 1, 0, 1, 2);
    patience_.setSingleShot(true);
    connect(&patience_, &QTimer::timeout, this, &QWidget::show);
    hide();
}

void Notice::say(const QString& text) {
    text_->setText(fittedToCard(text));
    bar_->hide();
    setHidden(text.isEmpty());
}

void Notice::sayBusy(const QString& activity) {
    text_->setText(fittedToCard(activity));
    if (activity.isEmpty()) {
        patience_.stop();
        hide();
    } else if (isHidden() && !patience_.isActive()) {
        patience_.start(400);
    }
}

}  // namespace sw::editor
