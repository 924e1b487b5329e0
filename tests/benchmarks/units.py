"""What units gain: laws recovered without them, with them, and with dimensionless constants too.

python tests/benchmarks/units.py [--seconds 1] [--rows 30] [--noise 0.03] [--seeds 1]

Each column is drawn between 1 and 3. Units help most where rows are few and noisy, as by default.
"""

import argparse

from outliers import is_recovered
from recovery.problems import from_entry

# The formula, its own unit, and the columns' units.
LAWS = [
    ("u*t + a*t**2/2", "m", "u=m/s t=s a=m/s^2"),
    ("m*v**2/2 + m*g*h", "J", "m=kg v=m/s g=m/s^2 h=m"),
    ("sqrt(u**2 + 2*a*s)", "m/s", "u=m/s a=m/s^2 s=m"),
    ("2*pi*sqrt(l/g)", "s", "l=m g=m/s^2"),
    ("V*exp(-t/(R*C))", "V", "V=V t=s R=ohm C=F"),
    ("V/sqrt(R**2 + (w*L)**2)", "A", "V=V R=ohm w=1/s L=H"),
    ("V*P/(P + Q)", "V", "V=V P=ohm Q=ohm"),
    ("pi*p*r**4/(8*n*l)", "m^3/s", "p=Pa r=m n=Pa*s l=m"),
    ("p + d*g*h", "Pa", "p=Pa d=kg/m^3 g=m/s^2 h=m"),
    ("A*sin(w*t)", "m", "A=m w=1/s t=s"),
    ("(m*u + M*v)/(m + M)", "m/s", "m=kg u=m/s M=kg v=m/s"),
    ("k*A*(T - U)/d", "W", "k=W/(m*K) A=m^2 T=K U=K d=m"),
    ("v*log(1 + f/m)", "m/s", "v=m/s f=kg m=kg"),
    ("sqrt(g*k + s*k**3/d)", "1/s", "g=m/s^2 k=1/m s=N/m d=kg/m^3"),
    ("m*g*(1 - exp(-b*t/m))/b", "m/s", "m=kg g=m/s^2 b=kg/s t=s"),
    ("F*l**3/(3*Y*J)", "m", "F=N l=m Y=Pa J=m^4"),
]


def main(seconds, rows, noise, seeds):
    recovered = dict.fromkeys(["no units", "units", "dimensionless constants"], 0)
    for seed in range(seeds):
        for formula, unit, columns in LAWS:
            own = dict(column.split("=") for column in columns.split())
            law = {"name": formula, "formula": formula, "ranges": dict.fromkeys(own, (1, 3))}
            problem = from_entry(law, seed, rows)[0].with_noise(noise)
            units = {"y": unit} | {f"x{i}": text for i, text in enumerate(own.values())}
            ways = {}, {"units": units}, {"units": units, "dimensionless_constants": True}
            for name, settings in zip(recovered, ways, strict=True):
                recovered[name] += is_recovered(problem, problem.y, settings, seconds)
    for name, count in recovered.items():
        print(f"{name}: {count}/{seeds * len(LAWS)}")


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    for flag, default in {"seconds": 1.0, "rows": 30, "noise": 0.03, "seeds": 1}.items():
        options.add_argument(f"--{flag}", type=type(default), default=default)
    main(**vars(options.parse_args()))
