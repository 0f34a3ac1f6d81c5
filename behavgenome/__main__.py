from behavgenome.cli.main import main

main()
