#pragma once

#include <QFrame>

#include "app/editor/viewer/overlay.h"

class QLabel;
class QPushButton;

namespace sw::editor {

/// Says what an overlay's colours mean, and leads to the nodes with the largest amounts.
class OverlayLegend : public QFrame {
    Q_OBJECT

public:
    explicit OverlayLegend(Overlay& overlay);

Q_SIGNALS:
    void nodeChosen(const std::string& id);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    struct Leader {
        QPushButton* name = nullptr;
        QLabel* amount = nullptr;
    };

    QString title() const;
    void refresh();

    Overlay& overlay_;
    QLabel* title_;
    /// Only keeps the room in which the colours are painted.
    QWidget* bar_;
    QLabel* low_;
    QLabel* high_;
    std::array<Leader, 3> leaders_;
};

}  // namespace sw::editor
