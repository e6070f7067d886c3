# `cpack` in the build folder makes one Debian package of all that is installed.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The inorder project" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION
    "A C++20 library and a command. They log each event in the app's own SQLite\nfile and, in the same transaction, run its handler now, later or never.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libsqlite3-dev (>= 3.37), libsqlitecpp-dev, libboost-dev (>= 1.74)")
if(TARGET inorder_rules_file)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libsimdjson-dev, libtomlplusplus-dev")
endif()
include(CPack)
