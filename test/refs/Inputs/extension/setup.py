from setuptools import Extension, setup

setup(name="shelf", ext_modules=[Extension("shelf", ["shelf.c"])])
