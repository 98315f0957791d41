#pragma once

#include <QWidget>

#include "app/editor/viewer/previews.h"

class QLabel;
class QSpinBox;
class QStackedWidget;
class QTabBar;

namespace sw::editor {

class AxisSliders;
class NumberTable;
class PictureView;

/// The value of the selected node: as a picture, channel by channel or as numbers, with its statistics.
class TensorViewer : public QWidget {
    Q_OBJECT

public:
    enum Tab { Picture, Channels, Numbers };

    TensorViewer(Document& document, Previews& previews);

    /// What is on show, if anything is.
    const std::optional<Tensor>& tensor() const { return shown_.tensor; }
    void setTab(Tab tab);

Q_SIGNALS:
    void tensorChanged();

private:
    QWidget* makeSidebar();
    void follow();
    /// The latest of the output that is being looked at, unless a mistake has made it void.
    const Preview* currentPreview() const;
    QString reasonForNoValue() const;
    void redraw();
    void showStatistics();
    void showElement(const std::optional<Dims>& index);

    Document& document_;
    Previews& previews_;
    Preview shown_;
    QTabBar* tabs_;
    QSpinBox* port_;
    QLabel* title_;
    QLabel* message_;
    PictureView* picture_;
    NumberTable* numbers_;
    QStackedWidget* pages_;
    AxisSliders* sliders_;
    QLabel* statistics_;
    QLabel* element_;
    QWidget* sidebar_;
};

}  // namespace sw::editor
