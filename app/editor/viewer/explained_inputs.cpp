#include "app/editor/viewer/explained_inputs.h"

#include <QBoxLayout>
#include <QLabel>

#include "app/editor/viewer/axis_sliders.h"
#include "app/editor/viewer/number_table.h"
#include "app/editor/viewer/picture_view.h"
#include "app/editor/widgets/widgets.h"
#include "app/pictures/qt_text.h"
#include "compute/session/placeholders.h"

namespace sw::editor {

ExplainedInputs::ExplainedInputs(const Explainer& explainer) {
    setWidgetResizable(true);
    setFrameShape(QFrame::NoFrame);
    setFocusPolicy(Qt::NoFocus);
    connect(&explainer, &Explainer::changed, this, [this, &explainer] {
        auto* content = new QWidget;
        auto* row = new QHBoxLayout(content);
        row->setContentsMargins({});
        row->setSpacing(10);
        for (const Explainer::Input& input : explainer.inputs()) row->addWidget(makeView(input), 1);
        setWidget(content);
    });
}

QWidget* ExplainedInputs::makeView(const Explainer::Input& input) {
    const Tensor& tensor = *input.preview.tensor;
    const QString name = toQString(nameOf(input.cells->value));
    QLabel* caption = makeShortLine(litCountText(*input.cells) + " of " + name, "caption");
    auto* picture = new PictureView;
    picture->setObjectName("input " + name);

    // One plane at a time, so that every element has a cell of its own to be followed by.
    const ViewAxes plane{.row = input.preview.axes.row, .column = input.preview.axes.column};
    Dims sizes = tensor.dims();
    for (const int axis : {plane.row, plane.column})
        if (axis >= 0) sizes[axis] = 1;
    auto* sliders = new AxisSliders;
    sliders->setSizes(sizes);
    sliders->setIndex(firstLitIndex(tensor.dims(), input.cells->lit));
    const auto draw = [input, plane, picture, sliders] {
        TileGrid grid(*input.preview.tensor, input.preview.statistics, plane, TileGrid::Mode::Picture);
        grid.setIndex(sliders->index());
        picture->setGrid(std::move(grid), {input.cells, &input.cells->lit});
    };
    draw();
    picture->followLitCells();
    connect(sliders, &AxisSliders::moved, picture, draw);
    connect(picture, &PictureView::chosen, this, [this, cells = input.cells](const Dims& index) {
        Q_EMIT cellChosen(cells->value, flatIndexOf(cells->dims, index));
    });

    auto* view = new QWidget;
    auto* column = new QVBoxLayout(view);
    column->setContentsMargins({});
    column->setSpacing(3);
    column->addWidget(caption);
    column->addWidget(picture, 1);
    column->addWidget(sliders);
    return view;
}

}  // namespace sw::editor
