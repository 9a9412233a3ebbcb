import { Empty } from "../components/Loaded";
import { Tile } from "../components/Tile";
import { ParamInput } from "../controls/ParamInput";
import { useParams } from "../state/url";
import { PROPERTY } from "../text/fields";
import { ListTile } from "./ListTile";
import { breakdown } from "./listing";
import { useGoal } from "./scope";

export function PropertiesTile() {
  const property = useParams().get("property");
  const goal = useGoal();
  const input = <ParamInput param="property" name="Property" placeholder="Name, such as plan" />;
  if (!property) {
    return (
      <Tile title="Properties" controls={input}>
        <Empty>Name a custom property to rank its values.</Empty>
      </Tile>
    );
  }
  const unset = goal
    ? `No view or conversion here has “${property}”.`
    : `No view here has “${property}”. For a property of another event, pick that event's goal.`;
  const listing = { ...breakdown(PROPERTY + property, goal), unset };
  return <ListTile id="properties" title="Properties" listing={listing} controls={input} />;
}
