#include "app/editor/window/disk_notice.h"

#include <QDateTime>
#include <QFileInfo>
#include <QFrame>
#include <QGridLayout>
#include <QLabel>
#include <QPushButton>
#include <QTimer>

#include <QHBoxLayout>
#include "app/editor/panels/notice_board.h"
#include "app/editor/widgets/widgets.h"
#include "app/pictures/qt_text.h"

namespace sw::editor {
namespace {

/// Looking twice a second costs nothing, and unlike a watcher it sees through renames and across a network.
constexpr int diskLookInterval = 500;

class DiskNotice : public QFrame {
public:
    DiskNotice(Document& document, FileCommands& files) : document_(document) {
        setObjectName("changedOnDisk");
        setProperty("role", "card");
        auto* keep = makeButton("Keep this version", "link");
        reload_->setObjectName("reload");
        keep->setObjectName("keep");
        auto* row = new QHBoxLayout(this);
        row->setContentsMargins(10, 3, 10, 3);
        row->setSpacing(12);
        row->addWidget(label_, 1);
        row->addWidget(reload_);
        row->addWidget(keep);

        connect(reload_, &QPushButton::clicked, this,
                [this, &files] { files.open(toQString(document_.path().string())); });
        connect(keep, &QPushButton::clicked, this, [this] {
            accept();
            document_.history().resetClean();  // What is shown is no longer anywhere else.
        });
        connect(&document, &Document::fileChanged, this, &DiskNotice::accept);
        auto* timer = new QTimer(this);
        connect(timer, &QTimer::timeout, this, [this, &files] {
            if (files.worker().isIdle()) look();
        });
        timer->start(diskLookInterval);
        accept();
    }

private:
    using Stamp = std::optional<std::pair<QDateTime, qint64>>;

    Stamp stampNow() const {
        const QFileInfo file(toQString(document_.path().string()));
        return file.exists() ? Stamp({file.lastModified(), file.size()}) : std::nullopt;
    }

    void accept() {
        known_ = stampNow();
        hide();
    }

    void look() {
        const Stamp stamp = stampNow();
        label_->setText(document_.title() + (stamp ? " has changed on disk." : " is no longer on disk."));
        reload_->setVisible(stamp.has_value());
        setVisible(stamp != known_);
    }

    Document& document_;
    QLabel* label_ = makeShortLine({});
    QPushButton* reload_ = makeButton("Reload", "link");
    Stamp known_;
};

}  // namespace

void addDiskNotice(NoticeBoard& board, Document& document, FileCommands& files) {
    board.add(new DiskNotice(document, files));
}

}  // namespace sw::editor
