from phonograde.cli import main

main()
