#include "app/editor/window/welcome.h"

#include <QFileInfo>
#include <QGridLayout>
#include <QLabel>
#include <QPushButton>

#include "app/editor/widgets/widgets.h"
#include "app/pictures/frames.h"
#include "app/pictures/qt_text.h"

namespace sw::editor {

Welcome::Welcome(QWidget& canvas, Document& document, FileCommands& files)
    : document_(document), files_(files), links_(new QGridLayout) {
    setObjectName("welcome");
    setAttribute(Qt::WA_StyledBackground);
    links_->setSpacing(0);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(28, 22, 28, 22);
    column->addWidget(makeLabel("Shapewire", "title"));
    column->addWidget(makeLabel(
        "Drop a picture, an array, a graph, or an ONNX or TFLite model here, or press Tab to add a node.", "muted"));
    column->addLayout(links_);
    auto* centring = new QGridLayout(&canvas);
    centring->setSizeConstraint(QLayout::SetNoConstraint);
    centring->addWidget(this, 0, 0, Qt::AlignCenter);
    connect(&document, &Document::replaced, this, &Welcome::refresh);
    connect(&document, &Document::changed, this, &Welcome::refresh);
    refresh();
}

void Welcome::refresh() {
    const bool wanted = document_.model().nodeCount() == 0 && framesOf(document_.graph()).empty();
    setVisible(wanted);
    if (!wanted) return;
    while (const std::unique_ptr<QLayoutItem> item{links_->takeAt(0)}) {
        item->widget()->hide();
        item->widget()->deleteLater();
    }
    links_->addWidget(makeLabel("Examples", "section"), 0, 0);
    int row = 1;
    for (const QString& name : FileCommands::examples())
        addLink(0, row++, name, [this, name] { files_.openExample(name); });
    links_->addWidget(makeLabel("Your graphs", "section"), 0, 1);
    row = 1;
    for (const QString& path : FileCommands::recentFiles().mid(0, 5))
        addLink(1, row++, QFileInfo(path).fileName(), [this, path] { files_.open(path); });
    addLink(1, row, "Open…", [this] { files_.chooseAndOpen(); });
}

void Welcome::addLink(int column, int row, const QString& text, const std::function<void()>& action) {
    auto* link = new QPushButton(plainLabel(fontMetrics().elidedText(text, Qt::ElideMiddle, 200)));
    link->setObjectName(text);
    link->setCursor(Qt::PointingHandCursor);
    link->setFocusPolicy(Qt::NoFocus);
    setRole(*link, "link");
    connect(link, &QPushButton::clicked, this, action);
    links_->addWidget(link, row, column, Qt::AlignLeft);
}

}  // namespace sw::editor
