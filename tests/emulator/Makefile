# Builds the emulator into OUT. Run by scripts/emulate.
CXXFLAGS = -std=c++17 -O2 -fPIC -Wall -Wextra -Werror -fno-semantic-interposition -fcf-protection=none
DRIVER = $(patsubst driver/%.cpp,$(OUT)/%.o,$(wildcard driver/*.cpp))

all: $(OUT)/libcuda.so $(OUT)/libnvrtc.so

$(OUT)/%.o: driver/%.cpp $(wildcard driver/*.h) abi.h
	g++ $(CXXFLAGS) -c $< -o $@

$(OUT)/libcuda.so: $(DRIVER)
	g++ -shared -Wl,-soname,libcuda.so.1 -Wl,-z,nodelete $^ -ldl -o $@.1
	ln -sf libcuda.so.1 $@

# Kernels that an older compiler or header made are dropped.
$(OUT)/libnvrtc.so: nvrtc.cpp builtins.h abi.h
	rm -rf $(OUT)/kernels
	cp builtins.h abi.h $(OUT)
	g++ $(CXXFLAGS) -shared $< -ldl -o $@
