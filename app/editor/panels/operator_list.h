#pragma once

#include <QWidget>

#include "app/editor/document/operator_search.h"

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

    /// Lists only `allowed`, if that is given.
    explicit OperatorList(Use use, std::optional<std::set<const Operator*>> allowed = {});

Q_SIGNALS:
    void chosen(const sw::editor::OperatorChoice& choice);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void fill();
    void choose(int row);
    void describeRow(int row);

    Use use_;
    std::optional<std::set<const Operator*>> allowed_;
    /// By row. A family's heading has no operator.
    std::vector<OperatorChoice> rows_;
    QLineEdit* query_;
    QListWidget* list_;
    QLabel* help_;
};

}  // namespace sw::editor
