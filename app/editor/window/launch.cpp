#include "app/editor/window/launch.h"

#include <QApplication>
#include <QCommandLineParser>
#include <QLoggingCategory>
#include <QTimer>
#include <iostream>

#include "app/editor/viewer/background_task.h"
#include "app/editor/window/appearance.h"
#include "app/editor/window/main_window.h"
#include "app/pictures/tensor_picture.h"
#include "core/formats/formats.h"
#include "core/io/files.h"

namespace sw::editor {
namespace {

void saveScreenshot(MainWindow& window, const QString& graph, const QString& picture) {
    Document& document = window.parts().document;
    if (!graph.isEmpty()) document.adopt(LaidOutGraph(openGraph(graph.toStdString())), graph.toStdString());
    // So that the inspector and the viewer have something to show. A model with groups shows its summary.
    const std::vector<Slot> boxes = document.shown().boxes();
    if (!boxes.empty() && document.shown().isFlat()) document.select({boxes.back()});
    // The size of the screen that Qt makes up is no reason for a cramped picture.
    if (QApplication::platformName() == "offscreen") window.resize(1440, 900);
    window.show();
    QTimer pulse;
    QObject::connect(&pulse, &QTimer::timeout, [&] {
        if (window.parts().previews.isSettled() && BackgroundTask::allIdleIn(window)) QApplication::exit();
    });
    pulse.start(50);
    QApplication::exec();
    writeFile(picture.toStdString(), encodePng(window.grab().toImage()));
}

}  // namespace

int launch(int argc, char** argv) {
    const bool hasDisplay = !qEnvironmentVariableIsEmpty("DISPLAY") ||
                            !qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY") ||
                            !qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM");
    // Qt would abort, though help and screenshots need no display.
    if (!hasDisplay) {
        qputenv("QT_QPA_PLATFORM", "offscreen");
        QLoggingCategory::setFilterRules("default.warning=false");  // Qt would remark on the missing desktop.
    }
    const QApplication application(argc, argv);
    QApplication::setOrganizationName("shapewire");
    QApplication::setApplicationName("shapewire-editor");
    QApplication::setApplicationVersion(SHAPEWIRE_VERSION);

    QCommandLineParser parser;
    parser.setApplicationDescription("A node editor for tensor graphs.");
    parser.addPositionalArgument("FILE", "The graph, ONNX model or TFLite model to open.", "[FILE]");
    const QCommandLineOption screenshot("screenshot", "Wait for the previews, save the window and exit.", "PNG");
    parser.addOption(screenshot);
    parser.addHelpOption();
    parser.addVersionOption();
    if (!parser.parse(QApplication::arguments()) || parser.positionalArguments().size() > 1) {
        const QString mistake = parser.errorText().isEmpty() ? "Give one graph at most." : parser.errorText();
        std::cerr << "error: " << mistake.toStdString() << "\n\n" << parser.helpText().toStdString();
        return 2;
    }
    parser.process(application);
    const QString graph =
        QString::fromStdString(resolvePath(parser.positionalArguments().value(0).toStdString()).string());

    try {
        if (!hasDisplay && !parser.isSet(screenshot))
            throw Error("there is no display; `shapewire run` and `--screenshot` work without one");
        applyAppearance(savedAppearance());
        MainWindow window;
        if (parser.isSet(screenshot)) {
            saveScreenshot(window, graph, parser.value(screenshot));
            return 0;
        }
        window.show();
        if (!window.recovery().offerLostWork() && !graph.isEmpty()) window.parts().files.open(graph);
        return QApplication::exec();
    } catch (const Error& failure) {
        std::cerr << "error: " << failure.what() << '\n';
        return 1;
    }
}

}  // namespace sw::editor
