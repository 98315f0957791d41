#pragma once

#include <QWidget>

#include "app/editor/document/facts_shown.h"

namespace sw::editor {

/// Labels and texts under headings. A text too long for its line stands below its label, and a right click copies it.
/// It is one widget however many lines it has, since it is refilled with every selection.
class FactList : public QWidget {
public:
    explicit FactList(const char* name);

    void setLines(FactLines lines);
    const FactLines& lines() const { return lines_; }

    bool hasHeightForWidth() const override { return true; }
    int heightForWidth(int width) const override;

protected:
    void paintEvent(QPaintEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;

private:
    struct Placed {
        QRect label;
        QRect text;
    };

    std::vector<Placed> arrange(int width) const;

    FactLines lines_;
};

}  // namespace sw::editor
