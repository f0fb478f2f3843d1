"""Invented companies. Each has a first word that is its alone, by which papers and memos refer to it."""

import random
from dataclasses import dataclass

_STARTS = (
    "Ald Arv Bel Brav Cald Corv Dav Dorn Elv Esk Farr Fenn Galv Grenn Halv Holm Isk Ith Jarv Jorv Kelv Kirr Lanv Lorr "
    "Marv Morv Nesk Norv Orv Oss Pelv Prenn Quarr Quenn Rask Rov Selv Strav Tarv Torv Ulv Urr Vask Verr Wend Wex Yarr "
    "Yeld Zan Zorv"
)
_MIDDLES = "a e i o en ar il or an el"
_ENDS = "dale mont wick stead gate ridge holm field crest mere ford worth bury lund tis dris quist nex dane thorpe"
_TRADES = (
    "Logistics Foods Systems Energy Optics Marine Metals Media Textiles Packaging Robotics Networks Brands Industries "
    "Technologies Laboratories Partners Solutions Instruments Holdings Group Ventures Enterprises"
)
_FORMS = (", Inc.", ", Inc.", " LLC", " Corporation", " Ltd.")
_STREETS = "Avenue Street Road Boulevard Parkway Drive"
_CITIES = {
    "Columbus, Ohio": 43215,
    "Austin, Texas": 78701,
    "Denver, Colorado": 80202,
    "Raleigh, North Carolina": 27601,
    "Portland, Oregon": 97204,
    "Tampa, Florida": 33602,
    "Madison, Wisconsin": 53703,
    "Richmond, Virginia": 23219,
    "Omaha, Nebraska": 68102,
    "Boise, Idaho": 83702,
    "Hartford, Connecticut": 6103,
    "Tucson, Arizona": 85701,
}
_TREES = (
    "Alder Aspen Birch Cedar Chestnut Cypress Elm Hawthorn Hazel Hemlock Hickory Juniper Larch Laurel Linden Magnolia "
    "Maple Mulberry Poplar Redwood Rowan Sequoia Spruce Sycamore Tamarack Walnut Willow"
)


@dataclass(frozen=True)
class Company:
    short: str
    trade: str
    form: str

    @property
    def name(self) -> str:
        return f"{self.short} {self.trade}{self.form}"

    def spelled(self, rng: random.Random) -> str:
        """Spell it as a clerk might in a list."""
        return rng.choice((self.name, self.name, f"{self.short} {self.trade}", self.name.upper(), self.short))


class Names:
    """Gives out companies and patent numbers, none twice."""

    def __init__(self, rng: random.Random) -> None:
        self._rng, self._used = rng, set[str]()

    def company(self) -> Company:
        while (short := self.word()) in self._used:
            pass
        self._used.add(short)
        return Company(short, self._rng.choice(_TRADES.split()), self._rng.choice(_FORMS))

    def word(self) -> str:
        return "".join(self._rng.choice(part.split()) for part in (_STARTS, _MIDDLES, _ENDS))

    def number(self, low: int, high: int) -> int:
        while str(number := self._rng.randrange(low, high)) in self._used:
            pass
        self._used.add(str(number))
        return number

    def address(self) -> str:
        rng, city = self._rng, self.city()
        street = f"{rng.randrange(100, 1900)} {rng.choice(_TREES.split())} {rng.choice(_STREETS.split())}"
        return f"{street}, {city} {_CITIES[city]:05d}"

    def city(self) -> str:
        return self._rng.choice(list(_CITIES))
