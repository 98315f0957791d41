#pragma once

#include <QTimer>
#include <QTreeWidget>

#include "app/editor/document/document.h"

namespace sw::editor {

/// The model's groups, blocks and nodes as a tree, which follows where the document is. Rows are made as they are
/// opened.
class OutlinePanel : public QTreeWidget {
    Q_OBJECT

public:
    explicit OutlinePanel(Document& document);

Q_SIGNALS:
    void nodeChosen(const sw::UsePath& uses, const std::string& id);

protected:
    void showEvent(QShowEvent* event) override;

private:
    class Row;

    void rebuild();
    void fill(Row& row);
    void addContents(QTreeWidgetItem& parent, const Location& location);
    void addContents(QTreeWidgetItem& parent, const Location& location, const Graph& graph, const Inference& inference,
                     const Outline& outline);
    /// Opens the rows that lead to the location, and marks it or the selection there.
    void follow();
    void choose(QTreeWidgetItem* item);

    Document& document_;
    QTimer pause_;
    bool isStale_ = true;
};

}  // namespace sw::editor
