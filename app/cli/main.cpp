#include <CLI/CLI.hpp>
#include <QGuiApplication>
#include <QLoggingCategory>

#include "app/cli/commands.h"
#include "app/cli/printing.h"
#include "app/pictures/graph_picture.h"
#include "compute/vulkan/vulkan_backend.h"
#include "core/io/files.h"

namespace sw::cli {
namespace {

using Command = int (*)(const Arguments&);

void addGraphArgument(CLI::App& command, Arguments& arguments) {
    command.add_option("GRAPH", arguments.graph, "A graph file, or an ONNX or TFLite model")->required()->type_name("");
    command.add_option("--set", arguments.params, "A number for one of the graph's params; once for each")
        ->type_name("NAME=VALUE")
        ->allow_extra_args(false);
    command.add_option("--weights", arguments.weights, "Trained weights, as .safetensors or .npz")
        ->check([](const std::string& path) { return path.empty() ? "the path is empty" : ""; })
        ->type_name("FILE");
}

void addPictureOptions(CLI::App& command, Arguments& arguments) {
    const auto addWord = [&](const char* flag, const char* attribute, const std::vector<std::string>& words,
                             const char* help) {
        const auto set = [&arguments, attribute](const std::string& word) {
            arguments.pictureAttributes.set(attribute, word);
        };
        command.add_option_function<std::string>(flag, set, help)
            ->transform(CLI::IsMember(words, CLI::ignore_case))
            ->type_name("");
    };
    const auto addNumbers = [&](const char* flag, const char* attribute, const char* help) {
        const auto set = [&arguments, attribute](const std::vector<double>& numbers) {
            arguments.pictureAttributes.set(attribute, numbers);
        };
        command.add_option_function<std::vector<double>>(flag, set, help)
            ->delimiter(',')
            ->allow_extra_args(false)
            ->type_name("A,B,C");
    };
    addWord("--fit", "fit", {"stretch", "crop", "letterbox"}, "How a picture of other proportions is resized");
    addWord("--channel-order", "channel_order", {"rgb", "bgr"}, "The order of a picture's colours");
    addNumbers("--mean", "mean", "Subtracted from each channel of a picture, whose values run from 0 to 1");
    addNumbers("--std", "std", "Divides each channel after the mean is subtracted");
}

void addDepthOption(CLI::App& command, Arguments& arguments, const char* help) {
    command.add_option("--depth", arguments.depth, help)->check(CLI::Range(1, 1000).description(""))->type_name("N");
}

CLI::Option* addDeviceOption(CLI::App& command, Arguments& arguments) {
    return command.add_option("--device", arguments.device, "A Vulkan device, by its number or part of its name")
        ->type_name("N|NAME");
}

void chooseDevice(Arguments& arguments) {
    if (!arguments.device) return;
    if (arguments.backend.kind != BackendKind::Auto && arguments.backend.kind != BackendKind::Vulkan)
        throw UsageError("--device chooses a Vulkan device, so it does not go with --backend {}",
                         toString(arguments.backend.kind));
    arguments.backend = {BackendKind::Vulkan, vulkan::findDevice(*arguments.device)};
}

void addInputOption(CLI::App& command, Arguments& arguments) {
    command
        .add_option("-i,--input", arguments.inputs,
                    "A picture, or a .npy, .npz, .safetensors, .pb or CSV file, for the input NAME")
        ->type_name("NAME=FILE")
        ->allow_extra_args(false);
}

void addStepOptions(CLI::App& command, Arguments& arguments) {
    struct Step {
        const char* flag;
        const char* values;
        const char* help;
    };
    constexpr auto steps = std::to_array<Step>({
        {"size", "NAME=N", "Fix a named size"},
        {"shape", "INPUT=SHAPE",
         "Set a shape such as batch,3,224,224, and update the nodes that hard-code the old one"},
        {"from", "VALUE", "Cut, so that this value is an input; once for each"},
        {"to", "VALUE", "Cut, so that this value is an output; once for each"},
        {"rename", "OLD=NEW", "Rename a node, an input or an output"},
        {"replace", "FIND WITH", "Replace every match of the graph FIND by the graph WITH"},
        {"then", "OTHER", "Join another model on, outputs to inputs in order"},
        {"wire", "OUT=IN", "After --then: wire this output to that input; once for each"},
        {"uint8", "INPUT", "Make a picture input take bytes, with the channels last"},
        {"simplify", "", "Fold constants and normalizations, merge duplicate nodes, and remove those without effect"},
        {"float16", "", "Convert the weights and values to float16; inputs and outputs keep their types"},
        {"except", "NODE", "After --float16: leave this node in float32; once for each"},
        {"opset", "N", "Export at this ONNX opset"},
    });
    for (const Step& step : steps) {
        const std::string_view values = step.values;
        const int count = values.empty() ? 0 : 1 + static_cast<int>(std::ranges::count(values, ' '));
        const auto note = [&arguments, step, count](CLI::results_t given) {
            given.resize(count);
            arguments.steps.push_back({step.flag, std::move(given)});
            return true;
        };
        const std::string name = std::string("--") + step.flag;
        CLI::Option* option =
            count == 0
                ? command.add_flag_callback(
                      name, [note] { note({}); }, step.help)
                : command.add_option(name, CLI::callback_t(note), step.help)->type_size(count)->allow_extra_args(false);
        option->type_name(step.values)->trigger_on_parse()->group("Steps, in the order given");
    }
}

void addRunOptions(CLI::App& command, Arguments& arguments) {
    addInputOption(command, arguments);
    addPictureOptions(command, arguments);
    std::vector<std::string> names;
    names.reserve(allBackendKinds.size());
    for (BackendKind kind : allBackendKinds) names.emplace_back(toString(kind));
    const auto choose = [&](const std::string& name) {
        for (BackendKind kind : allBackendKinds) {
            if (toString(kind) == name) arguments.backend = kind;
        }
    };
    command
        .add_option_function<std::string>("--backend", choose,
                                          "auto, the default, is a GPU that is faster than the CPU, or else cpu")
        ->transform(CLI::IsMember(names, CLI::ignore_case))
        ->type_name("");
    addDeviceOption(command, arguments);
}

void defineCommands(CLI::App& app, Arguments& arguments, Command& chosen) {
    const auto add = [&](const char* name, const char* help, Command command) -> CLI::App& {
        CLI::App& subcommand = *app.add_subcommand(name, help);
        subcommand.callback([&chosen, command] { chosen = command; });
        subcommand.add_flag("--json", arguments.json, "Print one JSON object");
        return subcommand;
    };
    CLI::App& checker = add("check", "Infer every type and shape, and report every problem", check);
    addGraphArgument(checker, arguments);
    checker.add_option("--fix", arguments.output, "Apply each problem's first fix, write OUT, and report on that")
        ->type_name("OUT");

    CLI::App& outliner =
        add("outline", "Print the model's groups, with their shapes, parameters and arithmetic", outline);
    addGraphArgument(outliner, arguments);
    addDepthOption(outliner, arguments, "List only N levels");

    CLI::App& runner = add("run", "Run a graph, and write each output as a .npy file", run);
    addGraphArgument(runner, arguments);
    addRunOptions(runner, arguments);
    runner.add_option("-o,--output", arguments.output, "The folder for the results; with --top it may be left out")
        ->type_name("DIR");
    CLI::Option* top = runner.add_option("--top", arguments.top, "Print each output's best classes")
                           ->check(CLI::Range(1, 1'000'000).description(""))
                           ->type_name("N");
    runner.add_option("--labels", arguments.labels, "The names of the classes, one to a line")
        ->needs(top)
        ->type_name("FILE");
    runner.add_flag("--png", arguments.png, "Also write a PNG of each output whose shape shows a picture");
    runner.footer("Example:\n  shapewire run edges.json -i photo=cat.jpg -o results --png");

    CLI::App& batcher = add("batch", "Run a graph on each file that a pattern matches", batch);
    // Its output is always JSON, though of many objects.
    batcher.remove_option(batcher.get_option("--json"));
    addGraphArgument(batcher, arguments);
    addRunOptions(batcher, arguments);
    batcher.get_option("--input")
        ->required()
        ->type_name("NAME=PATTERN")
        ->description("Files or a folder for the input NAME; a plain file serves every run");
    batcher.add_option("-o,--output", arguments.output, "The folder for the results, with a subfolder for each file")
        ->required()
        ->type_name("DIR");
    batcher.add_option("--shard", arguments.shard, "Take every Nth file, from number I, counting from 0")
        ->type_name("I/N");
    batcher.add_flag("--resume", arguments.resume,
                     "Skip what is done already, unless its graph or inputs have changed");
    batcher.add_flag("--png", arguments.png, "Also write a PNG of each output whose shape shows a picture");
    batcher.footer("Example:\n  shapewire batch edges.json -i 'photo=holiday/*.jpg' -o results --resume");

    CLI::App& converter = add("convert", "Write a graph in another format, chosen by the extension", convert);
    addGraphArgument(converter, arguments);
    converter.add_option("OUT", arguments.output, "The file to write: .json, .onnx, .tflite, .py, .dot, .svg or .png")
        ->required()
        ->type_name("");

    addPictureOptions(converter, arguments);
    addDepthOption(converter, arguments, "In a drawing, show the groups of the outline to N levels");

    CLI::App& editor = add("edit", "Change a model step by step, and check that its results stay the same", edit);
    addGraphArgument(editor, arguments);
    editor.add_option("OUT", arguments.output, "The file to write: .json, .onnx, .tflite or .py")
        ->required()
        ->type_name("");
    addStepOptions(editor, arguments);
    addInputOption(editor, arguments);
    addPictureOptions(editor, arguments);
    editor.add_flag("--no-verify", arguments.skipsProof, "Do not run the model before and after a step");
    editor.footer("Example:\n  shapewire edit yolo.onnx small.onnx --shape images=1,3,640,640 --simplify --float16");

    CLI::App& differ = add("diff", "List the nodes, wires, attributes and weights in which two models differ", diff);
    differ.add_option("A", arguments.graph, "The model before")->required()->type_name("");
    differ.add_option("B", arguments.against, "The model after")->required()->type_name("");
    differ.footer("The exit status is 1 if they differ.");

    CLI::App& comparer = add("compare", "Give each node's error, and how much of it comes from earlier nodes", compare);
    addGraphArgument(comparer, arguments);
    addRunOptions(comparer, arguments);
    comparer
        .add_option(
            "--against", arguments.against,
            "Compare with this instead of the reference backend: another model, a folder of .npy files, or a .npz")
        ->type_name("PATH");
    comparer
        .add_option("--tolerance", arguments.tolerance,
                    "The most that a node may differ, as a share of its largest value")
        ->check(CLI::NonNegativeNumber)
        ->capture_default_str()
        ->type_name("");
    comparer
        .add_option("--save-failure", arguments.output, "Write the first failing node and its inputs as a small graph")
        ->type_name("JSON");

    CLI::App& timer = add("bench", "Time whole runs, and each kernel", bench);
    addGraphArgument(timer, arguments);
    addRunOptions(timer, arguments);
    timer.add_option("--runs", arguments.runs, "How many runs to time, after warming up")
        ->check(CLI::Range(1, 10'000'000).description(""))
        ->capture_default_str()
        ->type_name("N");
    timer.footer("An input without data gets sample data.");

    CLI::App& lister = add("ops", "List the operators and their attributes", listOperators);
    lister.add_flag("--markdown", arguments.markdown, "Print the manual's operator reference")->excludes("--json");
    lister.add_flag("--schema", arguments.schema, "Print the JSON Schema of the graph file")->excludes("--markdown");
    CLI::App& devices = add("devices", "List the backends and Vulkan devices, or test a device", listDevices);
    addDeviceOption(devices, arguments)
        ->needs(devices.add_flag("--test", arguments.test, "Check every kind of kernel on it, and measure its speed"));
}

int fail(const Arguments& arguments, std::string_view message) {
    printRemark("error", message);
    if (arguments.json) printJson({{"error", message}});
    return exitFault;
}

int runProgram(int argc, char** argv) {
    CLI::App app("Checks and runs graphs of tensor operators. shapewire-editor edits them.", "shapewire");
    app.set_version_flag("--version", "shapewire " SHAPEWIRE_VERSION);
    app.footer("Exit status: 0 done; 1 the graph, a file or the run is at fault; 2 wrong usage.");
    app.require_subcommand(0, 1);
    Arguments arguments;
    Command chosen = nullptr;
    defineCommands(app, arguments, chosen);
    try {
        app.parse(argc, argv);
        if (!chosen) throw UsageError("a command is needed\n\n{}", app.help());
        for (std::filesystem::path* path :
             {&arguments.graph, &arguments.output, &arguments.against, &arguments.weights, &arguments.labels})
            *path = resolvePath(*path);
        chooseDevice(arguments);
        removeStagedFilesOnInterrupt();
        // For the picture formats that are plug-ins. Drawing also needs fonts, though no display.
        int qtArguments = 1;
        qputenv("QT_QPA_PLATFORM", "offscreen");
        QLoggingCategory::setFilterRules("default.warning=false");  // Qt would remark on the missing desktop.
        const std::unique_ptr<QCoreApplication> qt = chosen == convert && isDrawingPath(arguments.output)
                                                         ? std::make_unique<QGuiApplication>(qtArguments, argv)
                                                         : std::make_unique<QCoreApplication>(qtArguments, argv);
        QCoreApplication::setApplicationVersion(SHAPEWIRE_VERSION);
        const int status = chosen(arguments);
        if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
            throw Error("the results cannot be printed: {}", std::strerror(errno));
        return status;
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? exitDone : exitUsage;
    } catch (const UsageError& error) {
        printRemark("error", error.what());
        return exitUsage;
    } catch (const std::bad_alloc&) {
        return fail(arguments, fmt::format("there is not enough memory for {}", quote(arguments.graph.string())));
    } catch (const std::exception& error) {
        return fail(arguments, error.what());
    }
}

}  // namespace
}  // namespace sw::cli

int main(int argc, char** argv) {
    try {
        return sw::cli::runProgram(argc, argv);
    } catch (const std::exception& error) {
        std::fputs(error.what(), stderr);
        return sw::cli::exitFault;
    }
}
