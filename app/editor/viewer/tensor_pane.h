#pragma once

#include <QWidget>

#include "app/editor/viewer/explainer.h"

class QBoxLayout;
class QLabel;
class QScrollArea;
class QStackedWidget;
class QTableView;

namespace sw::editor {

class AxisSliders;
class HistogramView;
class NumberTable;
class PictureView;
class RangeBar;
class VectorView;

enum class TensorView { Picture, Channels, Numbers, Histogram };

/// One tensor in one of its views, with its statistics and the sliders for its other axes.
class TensorPane : public QWidget {
    Q_OBJECT

public:
    struct Content {
        Preview preview;
        QString title;
        /// Why there is no tensor.
        QString message;
        SharedCells lit;
        TensorView view = TensorView::Picture;
        /// It shares the viewer, so it shows its title.
        bool compact = false;
        /// Of the classes, if it holds scores.
        std::vector<std::string> labels;
    };

    TensorPane();

    void setContent(Content content);
    const std::optional<Tensor>& tensor() const { return content_.preview.tensor; }
    /// The picture or the channels as on show, a pixel to a cell. The tensor must have elements.
    TileGrid grid() const;
    /// Takes the focus, and chooses the cell under the keyboard's cursor.
    void chooseCursor();

Q_SIGNALS:
    /// By its flat index.
    void cellChosen(int64_t cell);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void makeTable();
    /// Its statistics stand beside it where there is room, and else below.
    bool hasSidebar() const { return !content_.compact && width() >= 640; }
    bool showsLine() const;
    void arrange();
    void redraw();
    void showStatistics();
    void showElement(const std::optional<Dims>& index);
    void choosePixel(Dims index);

    Content content_;
    Dims lastChosen_;
    QLabel* title_;
    QLabel* message_;
    PictureView* picture_;
    NumberTable* numbers_;
    QTableView* table_;
    HistogramView* histogram_;
    VectorView* line_;
    RangeBar* range_;
    QStackedWidget* pages_;
    AxisSliders* sliders_;
    QLabel* statistics_;
    QLabel* element_;
    QWidget* details_;
    QScrollArea* sidebar_;
    QBoxLayout* column_;
};

}  // namespace sw::editor
