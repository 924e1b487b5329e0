#!/bin/sh
# How these folders were written, with the evoframe command of release 0.1.0. Never write them with a later one.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
cd /  # that release records its working folder and its table's path

keep() {
    out=$here/$1 table=$here/$2
    shift 2
    evoframe fit - --seed 1 --set stop.generations=3 --out "$out" "$@" <"$table"
    evoframe predict "$out" "$here/new.csv" --out "$out/predicted.csv"
    find "$out" \( -name report.html -o -name .lock -o -name checkpoint.previous.npz \) -delete
}

for recipe in ifda-1 ifda-2 ifda-tuned gep tree-gp; do
    keep $recipe table.csv --target even --features x,z --recipe $recipe --set population.size=30 --set stop.generations=30
done
for recipe in genetic-bp genetic-bp-fast; do
    keep $recipe table.csv --target even --features x,z --recipe $recipe --set population.size=20
done
keep default table.csv --target even --features x,z --validation "$here/new.csv"
keep relative-noise table.csv --target relative --features x,z
keep islands table.csv --target even --features x,z --recipe ifda-tuned --set islands.count=2 --set islands.every=1 --set population.size=20
keep two-targets table.csv --target even,relative --features x,z --set population.size=20
keep piecewise table.csv --target bent --features x --recipe piecewise
keep given-formula table.csv --target even --features x,z --formula 'a*x^b/z + c'
for formula in default relative-noise two-targets given-formula; do
    evoframe predict "$here/$formula" "$here/new.csv" --interval 0.9 --out "$here/$formula/intervals.csv"
done
