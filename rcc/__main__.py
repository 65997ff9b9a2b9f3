from rcc.cli import console

console()
