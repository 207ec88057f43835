cmake_minimum_required(VERSION 3.16)
project(gr-mstff NONE)

# The module is pure Python, so this needs no compiler and none of GNU Radio's headers.
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
execute_process(
    COMMAND "${Python3_EXECUTABLE}" -c "
import os, site, sys, sysconfig
prefix = os.path.abspath(sys.argv[1])
known = [p for p in site.getsitepackages() if p.startswith(os.path.join(prefix, 'lib', ''))]
plain = sysconfig.get_path('purelib', 'posix_prefix', {'base': prefix})
print(os.path.relpath((known or [plain])[0], prefix))" "${CMAKE_INSTALL_PREFIX}"
    OUTPUT_VARIABLE python_dir
    OUTPUT_STRIP_TRAILING_WHITESPACE)
set(GR_PYTHON_DIR "${python_dir}" CACHE STRING "Where the package goes, under the prefix")

file(WRITE "${CMAKE_BINARY_DIR}/mstff"
    "#!${Python3_EXECUTABLE}\nimport sys\n\nfrom mstff.cli import main\n\nsys.exit(main())\n")

install(DIRECTORY python/mstff DESTINATION "${GR_PYTHON_DIR}" PATTERN __pycache__ EXCLUDE)
install(DIRECTORY grc/ DESTINATION share/gnuradio/grc/blocks)
install(DIRECTORY examples/ DESTINATION share/gnuradio/examples/mstff FILES_MATCHING PATTERN *.grc)
install(PROGRAMS "${CMAKE_BINARY_DIR}/mstff" DESTINATION bin)
