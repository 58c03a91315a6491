from hexalens.cli import main

main()
