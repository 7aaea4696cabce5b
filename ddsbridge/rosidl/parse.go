package rosidl

import "strings"

// parse reads the definition of the interface with a canonical name. Nested types are left unresolved.
func parse(name, file, text string) (*Interface, error) {
	read := parseMsg
	if isIDL(file) {
		read = parseIDL
	}
	messages, err := read(name, file, lineEnds.Replace(text))
	if err != nil {
		return nil, err
	}
	for _, message := range messages {
		if err := checkUnique(message); err != nil {
			return nil, err
		}
	}
	declared := &Interface{Name: name, Comment: messages[0].Comment, Messages: messages}
	if _, category, _ := SplitName(name); category == "action" {
		declared.Messages = append(declared.Messages, actionWrappers(name, Position{File: file})...)
	}
	return declared, nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func checkUnique(m *Message) error {
	lines := make(map[string]int, len(m.Fields)+len(m.Constants))
	declare := func(name string, at Position) error {
		if line, ok := lines[name]; ok {
			return at.errorf("%s is already declared on line %d", name, line)
		}
		lines[name] = at.Line
		return nil
	}
	for _, field := range m.Fields {
		if err := declare(field.Name, field.Position); err != nil {
			return err
		}
	}
	for _, constant := range m.Constants {
		if err := declare(constant.Name, constant.Position); err != nil {
			return err
		}
	}
	return nil
}

// actionWrappers returns the messages that an action's two services and feedback topic carry.
func actionWrappers(action string, at Position) []*Message {
	nested := func(name, message string) Field {
		return Field{Name: name, Type: Type{Kind: Nested, Name: message}, Position: at}
	}
	wrapper := func(suffix string, fields ...Field) *Message {
		return &Message{Name: action + suffix, Fields: fields, Position: at}
	}
	goalID := nested("goal_id", "unique_identifier_msgs/msg/UUID")
	accepted := Field{Name: "accepted", Type: Type{Kind: Bool}, Position: at}
	status := Field{Name: "status", Type: Type{Kind: Int8}, Position: at}
	return []*Message{
		wrapper("_SendGoal_Request", goalID, nested("goal", action+"_Goal")),
		wrapper("_SendGoal_Response", accepted, nested("stamp", "builtin_interfaces/msg/Time")),
		wrapper("_GetResult_Request", goalID),
		wrapper("_GetResult_Response", status, nested("result", action+"_Result")),
		wrapper("_FeedbackMessage", goalID, nested("feedback", action+"_Feedback")),
	}
}
