#pragma once

#include <QWidget>

#include "app/editor/viewer/previews.h"

class QLabel;
class QListWidget;

namespace sw::editor {

/// Every problem of the graph in the terminal's words, followed by what the last run had to report.
class ProblemsPanel : public QWidget {
    Q_OBJECT

public:
    enum class Kind { Error, Warning, Note };

    ProblemsPanel(Document& document, Previews& previews);

Q_SIGNALS:
    void nodeChosen(sw::Slot slot);

private:
    struct Entry {
        Kind kind = Kind::Error;
        Slot slot = noSlot;
        std::string text;

        bool operator==(const Entry&) const = default;
    };

    void track(const std::vector<Slot>& nodes);
    std::vector<Entry> collect() const;
    void refresh();

    Document& document_;
    Previews& previews_;
    std::set<Slot> faulty_;
    std::vector<Entry> entries_;
    QLabel* summary_;
    QListWidget* list_;
};

}  // namespace sw::editor
