// A stand-in for NVRTC: g++ compiles the source into a shared library, and the "binary" names that file.
#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "abi.h"

namespace {

namespace fs = std::filesystem;
using Command = std::vector<std::string>;

enum Result { SUCCESS = 0, INVALID_PROGRAM = 4, COMPILATION = 6 };

constexpr int ARCHS[] = {75, 80, 86, 87, 88, 89, 90, 100, 103, 110, 120, 121};

struct Program {
    std::string source;
    std::map<std::string, std::string> headers;
    std::string log;
    std::string image;
};

// The folder of this library. The driver and the headers lie there too.
fs::path home() {
    Dl_info library;
    dladdr(ARCHS, &library);
    return fs::absolute(library.dli_fname).parent_path();
}

std::string read_file(const fs::path& path) {
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    return text.str();
}

void write_file(const fs::path& path, const std::string& text) {
    fs::create_directories(path.parent_path());
    std::ofstream(path) << text;
}

// Runs g++ behind the built-ins, with its messages going to `log`.
bool run_compiler(const Command& arguments, const fs::path& log) {
    Command command = {"g++", "-std=c++17", "-w", "-include", home() / "builtins.h"};
    command.insert(command.end(), arguments.begin(), arguments.end());
    std::vector<char*> argv;
    for (std::string& word : command) argv.push_back(word.data());
    argv.push_back(nullptr);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0644);
    pid_t child;
    const int failure = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (failure) throw std::system_error(failure, std::generic_category(), "cannot start g++");
    int status = -1;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    return status == 0;
}

// One export for each kernel in preprocessed source, where a kernel reads `__global__ void NAME(`.
std::string exports(const std::string& preprocessed) {
    std::istringstream words(preprocessed);
    std::string lines, word;
    while (words >> word) {
        if (word != "__global__" || !(words >> word >> word)) continue;
        lines +=
            std::string("EMULATOR_EXPORT(") + emulator::KERNEL_PREFIX + ", " + word.substr(0, word.find('(')) + ")\n";
    }
    return lines;
}

// Builds `module` in the empty folder `work`, and moves it into place only when it is whole.
bool build(Program& program, const fs::path& work, const fs::path& module) {
    const fs::path source = work / "source.cu", expanded = work / "source.ii", log = work / "log";
    // Messages name the copy that is kept beside the module.
    const fs::path kept = fs::path(module).replace_extension("cu");
    const std::string text = "#line 1 \"" + kept.string() + "\"\n" + program.source + "\n";
    for (const auto& [name, header] : program.headers) write_file(work / name, header);
    write_file(work / "kept.cu", program.source);
    fs::rename(work / "kept.cu", kept);

    write_file(source, text);
    bool built = run_compiler({"-E", "-P", "-I", work, "-x", "c++", source, "-o", expanded}, log);
    if (built) {
        write_file(source, text + exports(read_file(expanded)));
        // Without the default libraries, the alignment checks call the driver's handler and not UBSan's.
        built = run_compiler({"-D__global__=",
                              "-O1",
                              "-ffp-contract=off",
                              "-fno-strict-aliasing",
                              "-fno-exceptions",
                              "-fsanitize=alignment",
                              "-fno-sanitize-recover=all",
                              "-fvisibility=hidden",
                              "-fPIC",
                              "-pipe",
                              "-shared",
                              "-nodefaultlibs",
                              "-Wl,--no-undefined",
                              "-I",
                              work,
                              "-x",
                              "c++",
                              source,
                              "-L",
                              home(),
                              "-lcuda",
                              "-lm",
                              "-lc",
                              "-lgcc",
                              "-o",
                              work / "module.so"},
                             log);
    }
    program.log = read_file(log);
    if (built) fs::rename(work / "module.so", module);
    return built;
}

// scripts/emulate empties the cache when the emulator changes, so the program's text alone is the key.
fs::path cached_module(const Program& program) {
    std::string key = program.source;
    for (const auto& [name, header] : program.headers) key += '\0' + name + '\0' + header;
    const std::string name = std::to_string(std::hash<std::string>()(key)) + "-" + std::to_string(key.size());
    return home() / "kernels" / (name + ".so");
}

bool compile(Program& program) {
    const fs::path module = cached_module(program);
    if (!fs::exists(module)) {
        fs::create_directories(module.parent_path());
        std::string work = module.parent_path() / "work-XXXXXX";
        if (!mkdtemp(work.data())) throw std::system_error(errno, std::generic_category(), "cannot make " + work);
        const bool built = build(program, work, module);
        fs::remove_all(work);
        if (!built) return false;
    }
    program.image = emulator::IMAGE_PREFIX + module.string();
    return true;
}

Result text_size(const Program* program, std::string Program::* text, size_t* size) {
    if (!program) return INVALID_PROGRAM;
    *size = (program->*text).size() + 1;
    return SUCCESS;
}

Result copy_text(const Program* program, std::string Program::* text, char* out) {
    if (!program) return INVALID_PROGRAM;
    std::strcpy(out, (program->*text).c_str());
    return SUCCESS;
}

}  // namespace

extern "C" {

int nvrtcVersion(int* major, int* minor) {
    *major = 13;
    *minor = 0;
    return SUCCESS;
}

int nvrtcGetNumSupportedArchs(int* count) {
    *count = std::size(ARCHS);
    return SUCCESS;
}

int nvrtcGetSupportedArchs(int* archs) {
    std::memcpy(archs, ARCHS, sizeof ARCHS);
    return SUCCESS;
}

const char* nvrtcGetErrorString(int result) {
    switch (result) {
        case SUCCESS: return "NVRTC_SUCCESS";
        case INVALID_PROGRAM: return "NVRTC_ERROR_INVALID_PROGRAM";
        case COMPILATION: return "NVRTC_ERROR_COMPILATION";
        default: return "NVRTC_ERROR unknown";
    }
}

int nvrtcCreateProgram(void** out, const char* source, const char*, int header_count, const char* const* headers,
                       const char* const* header_names) {
    auto* program = new Program{source, {}, {}, {}};
    for (int k = 0; k < header_count; k++) program->headers[header_names[k]] = headers[k];
    *out = program;
    return SUCCESS;
}

int nvrtcDestroyProgram(void** program) {
    delete static_cast<Program*>(*program);
    *program = nullptr;
    return SUCCESS;
}

int nvrtcCompileProgram(void* handle, int, const char* const*) {
    auto* program = static_cast<Program*>(handle);
    if (!program) return INVALID_PROGRAM;
    try {
        return compile(*program) ? SUCCESS : COMPILATION;
    } catch (const std::exception& error) {
        program->log = error.what();
        return COMPILATION;
    }
}

int nvrtcGetProgramLogSize(void* p, size_t* size) { return text_size(static_cast<Program*>(p), &Program::log, size); }
int nvrtcGetProgramLog(void* p, char* out) { return copy_text(static_cast<Program*>(p), &Program::log, out); }
int nvrtcGetCUBINSize(void* p, size_t* size) { return text_size(static_cast<Program*>(p), &Program::image, size); }
int nvrtcGetCUBIN(void* p, char* out) { return copy_text(static_cast<Program*>(p), &Program::image, out); }
int nvrtcGetPTXSize(void* p, size_t* size) { return nvrtcGetCUBINSize(p, size); }
int nvrtcGetPTX(void* p, char* out) { return nvrtcGetCUBIN(p, out); }

}  // extern "C"
