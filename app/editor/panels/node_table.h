#pragma once

#include <QWidget>

#include "app/editor/viewer/overlay.h"

class QTableView;

namespace sw::editor {

/// The nodes of the graph that has been entered, with their costs, which it measures while it is on show. Errors are
/// slow to find, so they are those of the overlay.
class NodeTable : public QWidget {
    Q_OBJECT

public:
    NodeTable(Document& document, Previews& previews, Overlay& overlay);

    /// In the order on show, with plain numbers.
    std::string csv() const;

Q_SIGNALS:
    void nodeChosen(sw::Slot slot);
    void saveRequested();

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    class Model;

    void relist(int delayMilliseconds);
    void followDocument();
    void followTable();

    Document& document_;
    Previews& previews_;
    Overlay& overlay_;
    Model* model_;
    QTableView* table_;
    bool isFollowing_ = false;
    BackgroundTask task_{this};
};

}  // namespace sw::editor
