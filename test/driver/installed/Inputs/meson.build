project('user', 'c', default_options: ['werror=true'])
checks = dependency('deadbyte', required: get_option('buildtype') == 'release')
peek = shared_library('peek', 'peek.c', dependencies: checks)
test('app', executable('app', 'app.c', link_with: peek, dependencies: checks))

leaks = '#include <stdlib.h>\nint main(void) { return !malloc(1); }'
assert(meson.get_compiler('c').run(leaks, dependencies: checks).returncode() == 0)
