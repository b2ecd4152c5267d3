"""The command that reads and changes a game's settings."""

from copy import deepcopy
from typing import Annotated, Any

from repairbay.campaign.commands.base import CampaignCommand
from repairbay.core.builtin_commands.edit_moves import ChangeRules, FieldValues
from repairbay.core.fields import Field, Name, about, get_fields
from repairbay.core.form_spec import SETTING_FORM
from repairbay.core.results import Entry, Setting, Settings
from repairbay.core.state import State
from repairbay.core.text import match_choice
from repairbay.storage.seats import Grant
lazy from repairbay.campaign.campaign import Campaign


class RulesCommand(CampaignCommand[Settings | Entry], frozen=True, kw_only=True):
    """Show the settings and where each comes from, or change one."""

    verb = "rules"
    form_spec = SETTING_FORM

    setting: Annotated[Name | None, about("A setting's name.", positional=True)] = None
    value: Annotated[Any, about("Its new value.", subject_value=True, positional=True)] = None
    values: FieldValues = {}

    @classmethod
    def get_variadic_fields(cls, state_type: type[State]) -> dict[str, Field]:
        rules_type = get_fields(state_type)["rules"].descriptor.struct_type
        assert rules_type
        return get_fields(rules_type)

    @classmethod
    def list_suggestions(cls, field: Field, state: State) -> list[str]:
        if field.name == "setting":
            return list(cls.get_variadic_fields(type(state)))
        return super().list_suggestions(field, state)

    def execute(self, campaign: Campaign, given_by: str) -> Settings | Entry:
        fields = self.get_variadic_fields(campaign.game.state)
        names = [match_choice(self.setting, fields, "setting")] if self.setting else list(fields)
        if values := self.values | ({names[0]: self.value} if self.setting and self.value is not None else {}):
            return campaign.executor.execute_move(ChangeRules(values=values), given_by)
        rules = campaign.state.rules
        return Settings({name: _build_setting(fields[name], getattr(rules, name)) for name in names})

    def list_required_grants(self) -> list[Grant]:
        return ["settings"] if self.values or self.value is not None else []


def _build_setting(field: Field, value: object) -> Setting:
    return Setting(value, deepcopy(field.default), field.source, field.rule, field.help, field.descriptor.choices)
