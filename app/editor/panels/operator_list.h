#pragma once

#include <QWidget>

#include "app/editor/document/new_nodes.h"

class QLabel;
class QLineEdit;
class QListWidget;

namespace sw::editor {

/// Holds an `OperatorChoice::label`.
inline constexpr const char* operatorMimeType = "application/x-shapewire-operator";

/// Operators by family, under a search field. It serves as the palette and in the search popup.
class OperatorList : public QWidget {
    Q_OBJECT

public:
    /// In the palette items are dragged or double-clicked; in a popup one click chooses.
    enum class Use { Palette, Popup };

    /// `source` gives what a new node would read. What fits that is listed first. Only what `allows` is listed.
    OperatorList(Use use, const Document& document, std::function<Wire()> source,
                 std::function<bool(const OperatorChoice&)> allows = {});

    /// With an empty query, for whatever the source is now.
    void startOver();

Q_SIGNALS:
    /// With a comma, more are to follow.
    void chosen(const sw::editor::OperatorChoice& choice, bool continues);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void fill();
    void choose(int row, bool continues = false);
    void describeRow(int row);

    Use use_;
    const Document& document_;
    std::function<Wire()> source_;
    std::function<bool(const OperatorChoice&)> allows_;
    /// By row. A family's heading has no operator.
    std::vector<OperatorChoice> rows_;
    QLineEdit* query_;
    QListWidget* list_;
    QLabel* help_;
};

}  // namespace sw::editor
