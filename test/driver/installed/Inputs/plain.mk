app: app.o peek.o
